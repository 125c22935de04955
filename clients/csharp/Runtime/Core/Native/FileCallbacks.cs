// Passes the library's file calls on to an IHostFiles. `user` stands for the Engine.
using System;
using System.IO;
using System.Runtime.InteropServices;
using AOT;
using static System.Runtime.InteropServices.CallingConvention;
using static Shoal.Native.Values;

namespace Shoal.Native {
  static unsafe class FileCallbacks {
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult PathFunction(IntPtr user, IntPtr path);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult PairFunction(IntPtr user, IntPtr first, IntPtr second);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult OpenFunction(IntPtr user, IntPtr path, OpenMode mode, FileUse use, IntPtr opened);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult LockFunction(IntPtr user, IntPtr path, int exclusive, IntPtr held);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult ReadFunction(IntPtr user, IntPtr file, long offset, IntPtr to, long count, IntPtr got);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult WriteFunction(IntPtr user, IntPtr file, long offset, IntPtr from, long count);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult ResizeFunction(IntPtr user, IntPtr file, long length);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult ListFunction(IntPtr user, IntPtr folder, IntPtr add, IntPtr list);
    [UnmanagedFunctionPointer(Cdecl)]
    delegate IoResult SyncFunction(IntPtr user, IntPtr paths, int count);

    static readonly shoal_file_functions All = new shoal_file_functions {
      size = (uint)sizeof(shoal_file_functions),
      info = Callbacks.Pointer(new PairFunction(OnInfo)),
      open = Callbacks.Pointer(new OpenFunction(OnOpen)),
      close = Callbacks.Pointer(new TwoPointerFunction(OnClose)),
      read = Callbacks.Pointer(new ReadFunction(OnRead)),
      write = Callbacks.Pointer(new WriteFunction(OnWrite)),
      resize = Callbacks.Pointer(new ResizeFunction(OnResize)),
      file_info = Callbacks.Pointer(new PairFunction(OnFileInfo)),
      list = Callbacks.Pointer(new ListFunction(OnList)),
      make_folder = Callbacks.Pointer(new PathFunction(OnMakeFolder)),
      rename = Callbacks.Pointer(new PairFunction(OnRename)),
      remove = Callbacks.Pointer(new PathFunction(OnRemove)),
      sync = Callbacks.Pointer(new SyncFunction(OnSync)),
      free_space = Callbacks.Pointer(new PairFunction(OnFreeSpace)),
      try_lock = Callbacks.Pointer(new LockFunction(OnTryLock)),
      unlock = Callbacks.Pointer(new TwoPointerFunction(OnClose)),
    };

    public static IntPtr Functions(Arena arena, IntPtr user, IHostFiles files) {
      shoal_file_functions functions = All;
      functions.user = user;
      functions.ignores_case = Flag(files.IgnoresCase);
      if (!(files is IHostLocks)) functions.try_lock = functions.unlock = IntPtr.Zero;
      return arena.Copy(&functions, sizeof(shoal_file_functions));
    }

    static IoResult Run(IntPtr user, Action<IHostFiles> call) {
      var engine = Target<Engine>(user);
      try {
        call(engine.Files);
        return IoResult.Ok;
      } catch (HostIoException error) {
        return error.Result == IoResult.Ok ? IoResult.Failed : error.Result;
      } catch (Exception error) {
        if (error is FileNotFoundException || error is DirectoryNotFoundException) return IoResult.Missing;
        engine.Warn("IHostFiles", error);
        return IoResult.Failed;
      }
    }

    [MonoPInvokeCallback(typeof(TwoPointerFunction))]
    static void OnClose(IntPtr user, IntPtr fileOrLock) {
      Run(user, files => Target<IDisposable>(fileOrLock).Dispose());
      Forget(fileOrLock);
    }

    [MonoPInvokeCallback(typeof(PairFunction))]
    static IoResult OnInfo(IntPtr user, IntPtr path, IntPtr info) =>
        Run(user, files => *(shoal_file_info*)info = files.Info(Text(path)).ToNative());

    [MonoPInvokeCallback(typeof(OpenFunction))]
    static IoResult OnOpen(IntPtr user, IntPtr path, OpenMode mode, FileUse use, IntPtr file) =>
        Run(user, files => *(IntPtr*)file = Keep(files.Open(Text(path), mode, use)));

    [MonoPInvokeCallback(typeof(ReadFunction))]
    static IoResult OnRead(IntPtr user, IntPtr file, long offset, IntPtr to, long count, IntPtr got) =>
        Run(user, files => *(long*)got = Target<IHostFile>(file).Read(offset, to, count));

    [MonoPInvokeCallback(typeof(WriteFunction))]
    static IoResult OnWrite(IntPtr user, IntPtr file, long offset, IntPtr from, long count) =>
        Run(user, files => Target<IHostFile>(file).Write(offset, from, count));

    [MonoPInvokeCallback(typeof(ResizeFunction))]
    static IoResult OnResize(IntPtr user, IntPtr file, long length) =>
        Run(user, files => Target<IHostFile>(file).Resize(length));

    [MonoPInvokeCallback(typeof(PairFunction))]
    static IoResult OnFileInfo(IntPtr user, IntPtr file, IntPtr info) =>
        Run(user, files => *(shoal_file_info*)info = Target<IHostFile>(file).Info().ToNative());

    [MonoPInvokeCallback(typeof(ListFunction))]
    static IoResult OnList(IntPtr user, IntPtr folder, IntPtr add, IntPtr list) =>
        Run(user, files => {
          var addName = Marshal.GetDelegateForFunctionPointer<TwoPointerFunction>(add);
          foreach (string name in files.List(Text(folder))) {
            using (var arena = new Arena()) addName(list, arena.Text(name));
          }
        });

    [MonoPInvokeCallback(typeof(PathFunction))]
    static IoResult OnMakeFolder(IntPtr user, IntPtr path) =>
        Run(user, files => files.MakeFolder(Text(path)));

    [MonoPInvokeCallback(typeof(PairFunction))]
    static IoResult OnRename(IntPtr user, IntPtr from, IntPtr to) =>
        Run(user, files => files.Rename(Text(from), Text(to)));

    [MonoPInvokeCallback(typeof(PathFunction))]
    static IoResult OnRemove(IntPtr user, IntPtr path) =>
        Run(user, files => files.Remove(Text(path)));

    [MonoPInvokeCallback(typeof(SyncFunction))]
    static IoResult OnSync(IntPtr user, IntPtr paths, int count) =>
        Run(user, files => files.Sync(List(paths, count)));

    [MonoPInvokeCallback(typeof(PairFunction))]
    static IoResult OnFreeSpace(IntPtr user, IntPtr folder, IntPtr bytes) =>
        Run(user, files => *(long*)bytes = files.FreeSpace(Text(folder)));

    [MonoPInvokeCallback(typeof(LockFunction))]
    static IoResult OnTryLock(IntPtr user, IntPtr path, int exclusive, IntPtr held) =>
        Run(user, files => *(IntPtr*)held = Keep(((IHostLocks)files).Lock(Text(path), exclusive != 0)));
  }
}
