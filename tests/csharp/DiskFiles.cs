// A host's storage, which the library cannot reach by itself: "/save:/game" is really another folder.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Shoal;

sealed class DiskFiles : IHostFiles, IHostLocks {
  const string Mount = "/save:";

  readonly string root;
  public volatile bool IsFull;
  public int OpenCount;
  public int LocksTaken;

  public DiskFiles(string game) { root = Directory.CreateDirectory(Path.GetDirectoryName(game)).FullName; }

  public bool IgnoresCase => false;

  public EntryInfo Info(string path) => Directory.Exists(Real(path))
      ? new EntryInfo { Type = EntryType.Folder }
      : new EntryInfo { Type = EntryType.File, Length = new FileInfo(Real(path)).Length };

  public IHostFile Open(string path, OpenMode mode, FileUse use) {
    if (mode == OpenMode.CreateNew) RefuseIfTaken(path);
    FileMode how = mode >= OpenMode.Create ? FileMode.OpenOrCreate : FileMode.Open;
    const FileShare All = FileShare.ReadWrite | FileShare.Delete;
    return new OpenFile(this, new FileStream(Real(path), how, FileAccess.ReadWrite, All, 1));
  }

  public IEnumerable<string> List(string folder) =>
      Directory.EnumerateFileSystemEntries(Real(folder)).Select(Path.GetFileName);

  public void MakeFolder(string path) {
    RefuseIfTaken(path);
    Directory.CreateDirectory(Real(path));
  }

  public void Rename(string from, string to) {
    Info(from);
    if (rename(Real(from), Real(to)) != 0) throw new IOException("cannot rename " + from);
  }

  public void Remove(string path) {
    if (Info(path).Type == EntryType.File) File.Delete(Real(path));
    else if (List(path).Any()) throw new HostIoException(IoResult.Taken);
    else Directory.Delete(Real(path));
  }

  public void Sync(IReadOnlyList<string> paths) {}

  public long FreeSpace(string folder) => 1L << 40;

  public IDisposable Lock(string path, bool exclusive) {
    Interlocked.Increment(ref LocksTaken);
    return new MemoryStream(); // no other engine uses this disk
  }

  [DllImport("libc")] static extern int rename(string from, string to);

  string Real(string path) => path.StartsWith(Mount) ? root + path.Substring(Mount.Length) : root;

  void RefuseIfTaken(string path) {
    if (File.Exists(Real(path)) || Directory.Exists(Real(path))) throw new HostIoException(IoResult.Taken);
  }

  sealed class OpenFile : IHostFile {
    readonly DiskFiles disk;
    readonly FileStream stream;

    public OpenFile(DiskFiles disk, FileStream stream) {
      this.disk = disk;
      this.stream = stream;
      Interlocked.Increment(ref disk.OpenCount);
    }

    public long Read(long offset, IntPtr to, long count) {
      var bytes = new byte[count];
      lock (stream) {
        stream.Position = offset;
        int got = stream.Read(bytes, 0, bytes.Length);
        if (got > 0) Marshal.Copy(bytes, 0, to, got);
        return got;
      }
    }

    public void Write(long offset, IntPtr from, long count) {
      if (disk.IsFull) throw new HostIoException(IoResult.Full);
      var bytes = new byte[count];
      if (count > 0) Marshal.Copy(from, bytes, 0, bytes.Length);
      lock (stream) {
        stream.Position = offset;
        stream.Write(bytes, 0, bytes.Length);
        stream.Flush();
      }
    }

    public void Resize(long length) {
      lock (stream) stream.SetLength(length);
    }

    public EntryInfo Info() {
      lock (stream) return new EntryInfo { Type = EntryType.File, Length = stream.Length };
    }

    public void Dispose() {
      stream.Dispose();
      Interlocked.Decrement(ref disk.OpenCount);
    }
  }
}
