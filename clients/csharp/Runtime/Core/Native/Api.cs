// The functions of shoal.h.
using System;
using System.Runtime.InteropServices;

namespace Shoal.Native {
  static unsafe class Api {
    // The SHOAL_VERSION_NUMBER that these declarations follow.
    public const int Version = 100;

#if (UNITY_IOS || UNITY_TVOS) && !UNITY_EDITOR
    const string Library = "__Internal";
#else
    const string Library = "shoal";
#endif
    const CallingConvention Cdecl = CallingConvention.Cdecl;

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern IntPtr shoal_code_text(ErrorCode code);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern int shoal_version();
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Features shoal_features();

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_engine_create(
        shoal_engine_options* options, out IntPtr engine, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_engine_destroy(IntPtr engine);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_game_open(
        EngineHandle engine, shoal_game_options* options, out IntPtr game, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_game_close(IntPtr game);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern long shoal_game_id(GameHandle game);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_add_release_key(GameHandle game, IntPtr key, shoal_error* error);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_update(
        GameHandle game, shoal_job_options* options, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_check(GameHandle game, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_read_status(GameHandle game, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_verify(
        GameHandle game, shoal_job_options* options, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_repair(
        GameHandle game, shoal_job_options* options, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_rollback(
        GameHandle game, shoal_job_options* options, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_pin(
        GameHandle game, IntPtr version, shoal_job_options* options, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_change_groups(
        GameHandle game, IntPtr add, IntPtr drop, shoal_job_options* options, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_uninstall(
        GameHandle game, shoal_job_options* options, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_unpin(
        GameHandle game, shoal_job_options* options, out IntPtr job, shoal_error* error);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_job_progress(JobHandle job, shoal_progress* progress);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_job_wait(JobHandle job, uint milliseconds, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_job_release(IntPtr job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern long shoal_job_id(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_job_pause(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_job_resume(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_job_cancel(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_job_consent(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_job_move(JobHandle job, uint position);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern shoal_report* shoal_job_report(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern shoal_status* shoal_job_status(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern shoal_damage* shoal_job_damage(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern shoal_reload* shoal_job_reload(JobHandle job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern shoal_file* shoal_job_file(JobHandle job);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_play(
        GameHandle game, shoal_play_options* options, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_resolve(
        GameHandle game, IntPtr path, shoal_file* file, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_confirm(GameHandle game, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_report_failure(
        GameHandle game, IntPtr path, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_commit_staged(GameHandle game, out IntPtr job, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_stop_playing(GameHandle game);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern int shoal_poll_event(EngineHandle engine, shoal_event* taken);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_set_limits(
        EngineHandle engine, shoal_limits* limits, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_set_metered(EngineHandle engine, int metered);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_suspend(EngineHandle engine);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_resume(EngineHandle engine);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_seed(GameHandle game, uint seconds, shoal_error* error);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_read_peer_status(EngineHandle engine, shoal_peer_status* status);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern ErrorCode shoal_set_health_reports(
        EngineHandle engine, shoal_health_options* options, shoal_error* error);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_signing_set_url(IntPtr signing, IntPtr url);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_signing_add_header(IntPtr signing, IntPtr header);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern int shoal_http_head(EngineHandle engine, long id, int status, IntPtr headers);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern int shoal_http_body(EngineHandle engine, long id, byte* bytes, int count);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void shoal_http_end(EngineHandle engine, long id, HttpEnd end, IntPtr reason);
  }
}
