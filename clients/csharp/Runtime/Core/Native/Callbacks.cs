// IL2CPP can call back only into static methods that bear MonoPInvokeCallback. None may throw.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;
using AOT;
using static System.Runtime.InteropServices.CallingConvention;

#if !UNITY_5_3_OR_NEWER
namespace AOT {
  [AttributeUsage(AttributeTargets.Method)]
  sealed class MonoPInvokeCallbackAttribute : Attribute {
    public MonoPInvokeCallbackAttribute(Type type) {}
  }
}
#endif

namespace Shoal.Native {
  [UnmanagedFunctionPointer(Cdecl)] delegate void PointerFunction(IntPtr pointer);
  [UnmanagedFunctionPointer(Cdecl)] delegate void TwoPointerFunction(IntPtr first, IntPtr second);

  static unsafe class Callbacks {
    [UnmanagedFunctionPointer(Cdecl)]
    delegate void LogFunction(IntPtr user, LogLevel level, long gameId, IntPtr line);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate ErrorCode SignFunction(IntPtr user, IntPtr request, int rejected, IntPtr signing);
    [UnmanagedFunctionPointer(Cdecl)] delegate void StartFunction(IntPtr user, IntPtr engine, IntPtr request);
    [UnmanagedFunctionPointer(Cdecl)] delegate void CancelFunction(IntPtr user, long id);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate int ThreadFunction(IntPtr user, IntPtr entry, IntPtr argument, IntPtr thread);

    // A function pointer dies with its delegate.
    static readonly List<Delegate> Alive = new List<Delegate>();

    public static readonly IntPtr Log = Pointer(new LogFunction(OnLog));
    public static readonly IntPtr Wake = Pointer(new PointerFunction(OnWake));
    public static readonly IntPtr Sign = Pointer(new SignFunction(OnSign));
    static readonly IntPtr StartRequest = Pointer(new StartFunction(OnStartRequest));
    static readonly IntPtr CancelRequest = Pointer(new CancelFunction(OnCancelRequest));
    static readonly IntPtr StartThread = Pointer(new ThreadFunction(OnStartThread));
    static readonly IntPtr JoinThread = Pointer(new TwoPointerFunction(OnJoinThread));

    public static IntPtr Pointer(Delegate function) {
      lock (Alive) Alive.Add(function);
      return Marshal.GetFunctionPointerForDelegate(function);
    }

    // In these, `user` stands for the Engine.
    public static IntPtr Http(Arena arena, IntPtr user) {
      var functions = new shoal_http_functions {
        size = (uint)sizeof(shoal_http_functions), user = user, start = StartRequest, cancel = CancelRequest
      };
      return arena.Copy(&functions, sizeof(shoal_http_functions));
    }

    public static IntPtr Threads(Arena arena, IntPtr user) {
      var functions = new shoal_thread_functions {
        size = (uint)sizeof(shoal_thread_functions), user = user, start = StartThread, join = JoinThread
      };
      return arena.Copy(&functions, sizeof(shoal_thread_functions));
    }

    [MonoPInvokeCallback(typeof(LogFunction))]
    static void OnLog(IntPtr user, LogLevel level, long gameId, IntPtr line) =>
        Values.Target<Engine>(user).Log(level, gameId, Values.Text(line));

    [MonoPInvokeCallback(typeof(PointerFunction))]
    static void OnWake(IntPtr user) => Values.Target<Engine>(user).Wake();

    [MonoPInvokeCallback(typeof(SignFunction))]
    static ErrorCode OnSign(IntPtr user, IntPtr request, int rejected, IntPtr signing) =>
        Values.Target<Signer>(user).Sign((shoal_request*)request, rejected != 0, signing);

    [MonoPInvokeCallback(typeof(StartFunction))]
    static void OnStartRequest(IntPtr user, IntPtr engine, IntPtr request) =>
        Values.Target<Engine>(user).Exchanges.Start((shoal_request*)request);

    [MonoPInvokeCallback(typeof(CancelFunction))]
    static void OnCancelRequest(IntPtr user, long id) => Values.Target<Engine>(user).Exchanges.Cancel(id);

    [MonoPInvokeCallback(typeof(ThreadFunction))]
    static int OnStartThread(IntPtr user, IntPtr entry, IntPtr argument, IntPtr started) {
      var engine = Values.Target<Engine>(user);
      try {
        var run = Marshal.GetDelegateForFunctionPointer<PointerFunction>(entry);
        Thread thread = engine.MakeThread(() => run(argument));
        // Else it would keep the process from the exit that disposes of the engine.
        thread.IsBackground = true;
        thread.Start();
        *(IntPtr*)started = Values.Keep(thread);
        return 0;
      } catch (Exception error) {
        engine.Warn("MakeThread", error);
        return 1;
      }
    }

    [MonoPInvokeCallback(typeof(TwoPointerFunction))]
    static void OnJoinThread(IntPtr user, IntPtr thread) {
      Values.Target<Thread>(thread).Join();
      Values.Forget(thread);
    }
  }
}
