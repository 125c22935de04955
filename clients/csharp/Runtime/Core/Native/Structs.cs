// The structs of shoal.h, under the same names. All are blittable, so no runtime has to marshal them.
using System;

#pragma warning disable 649 // the library fills these fields

namespace Shoal.Native {
  unsafe struct shoal_error {
    public ErrorCode code;
    public fixed byte message[1020];
  }

  struct shoal_base_file {
    public IntPtr path, file;
    public ulong offset, length;
  }

  struct shoal_game_options {
    public uint size;
    public IntPtr folder, source, trust, channel, host, groups, device_id, mirrors, bases, base_files;
    public uint base_file_count;
    public IntPtr reuse, headers, sign, sign_user;
    public ulong retain_limit;
    public Preference prefer;
  }

  struct shoal_job_options {
    public uint size;
    public int stage_only, dry_run, required_only, discard_changes, first;
  }

  struct shoal_progress {
    public uint size;
    public JobState state;
    public Phase phase;
    public ErrorCode code;
    public long done, total, awaited_size;
    public int position, playable;
  }

  struct shoal_pair {
    public IntPtr key, value;
  }

  struct shoal_report {
    public IntPtr version, from_version, offered_version;
    public int channel_checked, pinned, changed, staged, complete, displaced_count;
    public IntPtr displaced;
    public long files_written, bytes_from_origin, bytes_from_node, bytes_from_peers, bytes_reused, requests;
    public long download_planned, disk_needed, disk_free;
    public IntPtr locked_version;
    public int preloaded;
  }

  struct shoal_group {
    public IntPtr name, tags;
    public int chosen, required;
    public long files, bytes, files_held, bytes_held;
  }

  struct shoal_status {
    public IntPtr title, source, channel, device_id, version, previous_version, staged_version;
    public IntPtr offered_version, reason;
    public Verdict verdict;
    public int startable, pinned, confirmed, failures;
    public int quarantined_count, meta_count, offered_meta_count, group_count, displaced_files;
    public IntPtr quarantined, meta, offered_meta, groups;
    public long files, bytes, displaced_bytes;
    public IntPtr locked_version;
    public int preloaded;
  }

  struct shoal_damage {
    public IntPtr version, missing, changed;
    public int missing_count, changed_count;
    public long files, bytes;
  }

  struct shoal_reload {
    public IntPtr from_version, version, changed_paths, meta;
    public int changed_count, meta_count, fell_back;
  }

  unsafe struct shoal_file {
    public long offset, length;
    public fixed byte path[4096];
  }

  struct shoal_play_options {
    public uint size;
    public int hash_everything, check_critical, share_with_children, not_a_start;
  }

  struct shoal_event {
    public uint size;
    public NoticeKind type;
    public long game_id, job_id, count;
    public IntPtr message, reload;
    public ErrorCode code;
  }

  struct shoal_limits {
    public uint size, threads;
    public ulong memory, download_rate, upload_rate, metered_size;
  }

  struct shoal_peer_options {
    public uint size;
    public PeerReach reach;
    public IntPtr listen, trackers, lan_ranges, ledger_folder;
    public ulong upload_per_month;
    public uint linger_seconds;
    public int map_ports;
  }

  unsafe struct shoal_peer_status {
    public uint size;
    public int games_shared;
    public long bytes_uploaded;
    public fixed byte address[64];
  }

  struct shoal_health_options {
    public uint size;
    public IntPtr tracker, platform, network;
  }

  struct shoal_request {
    public long id;
    public IntPtr url, headers, body;
    public int header_count, body_size;
  }

  struct shoal_http_functions {
    public uint size;
    public IntPtr user, start, cancel;
  }

  struct shoal_file_info {
    public long length, modified_ns;
    public EntryType type;
  }

  struct shoal_file_functions {
    public uint size;
    public int ignores_case;
    public IntPtr user, info, open, close, read, write, resize, file_info, list, make_folder, rename, remove;
    public IntPtr sync, free_space, try_lock, unlock;
  }

  struct shoal_thread_functions {
    public uint size;
    public IntPtr user, start, join;
  }

  struct shoal_engine_options {
    public uint size, event_capacity;
    public IntPtr user, log, wake, limits, peers, node, ca_file, http, files, threads;
    public uint stall_timeout_ms;
  }
}
