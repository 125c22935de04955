using System;
using System.Collections.Generic;
using System.IO;
using Shoal.Native;

namespace Shoal {
  /// <summary>
  /// The host's own storage. Calls come from several of the engine's threads at once, may block, and must not
  /// call Shoal. Paths have '/' between names. A failure is a <see cref="HostIoException"/>; .NET's two
  /// exceptions for a missing file or folder count as Missing, and any other is logged and counts as Failed.
  /// </summary>
  public interface IHostFiles {
    /// <summary>Whether "A" and "a" are one name.</summary>
    bool IgnoresCase { get; }
    EntryInfo Info(string path);
    IHostFile Open(string path, OpenMode mode, FileUse use);
    /// <summary>The names in it, without the folder's path.</summary>
    IEnumerable<string> List(string folder);
    void MakeFolder(string path);
    /// <summary>Of a file or folder. Atomic, across a power loss too, and replaces a file.</summary>
    void Rename(string from, string to);
    /// <summary>A file or an empty folder.</summary>
    void Remove(string path);
    /// <summary>Makes each file's bytes and each folder's names durable, and skips what is gone.</summary>
    void Sync(IReadOnlyList<string> paths);
    long FreeSpace(string folder);
  }

  /// <summary>Several threads use one file at once.</summary>
  public interface IHostFile : IDisposable {
    /// <summary>Gives the count read, which is short only at the end.</summary>
    long Read(long offset, IntPtr to, long count);
    /// <summary>May start past the end.</summary>
    void Write(long offset, IntPtr from, long count);
    void Resize(long length);
    EntryInfo Info();
  }

  /// <summary>For an <see cref="IHostFiles"/> whose locks hold beyond one engine.</summary>
  public interface IHostLocks {
    /// <summary>Of a folder, or a file that exists. It never waits, but fails with Taken.</summary>
    IDisposable Lock(string path, bool exclusive);
  }

  public struct EntryInfo {
    public EntryType Type { get; set; }
    public long Length { get; set; }
    /// <summary>On any clock; 0 if the disk keeps no times.</summary>
    public long ModifiedNanoseconds { get; set; }

    internal shoal_file_info ToNative() =>
        new shoal_file_info { type = Type, length = Length, modified_ns = ModifiedNanoseconds };
  }

  public sealed class HostIoException : IOException {
    public HostIoException(IoResult result) : base(result.ToString()) { Result = result; }

    public IoResult Result { get; }
  }
}
