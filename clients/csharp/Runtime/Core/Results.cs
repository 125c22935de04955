// What jobs give. All are copies that never change, so they outlive their engine.
using System;
using System.Collections.Generic;
using Shoal.Native;
using static Shoal.Native.Values;

namespace Shoal {
  /// <summary>What a job changed, or in a dry run would change.</summary>
  public sealed class Report {
    internal unsafe Report(shoal_report* from) {
      Version = Text(from->version);
      FromVersion = Text(from->from_version);
      OfferedVersion = Text(from->offered_version);
      ChannelChecked = from->channel_checked != 0;
      Pinned = from->pinned != 0;
      Changed = from->changed != 0;
      Staged = from->staged != 0;
      Complete = from->complete != 0;
      Displaced = Pairs(from->displaced, from->displaced_count);
      FilesWritten = from->files_written;
      BytesFromOrigin = from->bytes_from_origin;
      BytesFromNode = from->bytes_from_node;
      BytesFromPeers = from->bytes_from_peers;
      BytesReused = from->bytes_reused;
      Requests = from->requests;
      DownloadPlanned = from->download_planned;
      DiskNeeded = from->disk_needed;
      DiskFree = from->disk_free;
      LockedVersion = Text(from->locked_version);
      Preloaded = from->preloaded != 0;
    }

    public string Version { get; }
    /// <summary>Empty for a first install.</summary>
    public string FromVersion { get; }
    /// <summary>By the channel, when it was last seen.</summary>
    public string OfferedVersion { get; }
    public bool ChannelChecked { get; }
    public bool Pinned { get; }
    public bool Changed { get; }
    /// <summary>A commit is still to come.</summary>
    public bool Staged { get; }
    /// <summary>False if chosen groups have files still to come.</summary>
    public bool Complete { get; }
    /// <summary>Each of the player's files that was in the way, and where it was moved to.</summary>
    public IReadOnlyDictionary<string, string> Displaced { get; }
    public long FilesWritten { get; }
    public long BytesFromOrigin { get; }
    public long BytesFromNode { get; }
    public long BytesFromPeers { get; }
    public long BytesReused { get; }
    public long Requests { get; }
    public long DownloadPlanned { get; }
    public long DiskNeeded { get; }
    public long DiskFree { get; }
    /// <summary>A sealed release that this device gets once it has the key; else empty.</summary>
    public string LockedVersion { get; }
    /// <summary>All that it needs of that release is on this disk.</summary>
    public bool Preloaded { get; }
  }

  public sealed class Damage {
    internal unsafe Damage(shoal_damage* from) {
      Version = Text(from->version);
      Missing = List(from->missing, from->missing_count);
      Changed = List(from->changed, from->changed_count);
      Files = from->files;
      Bytes = from->bytes;
    }

    public string Version { get; }
    public IReadOnlyList<string> Missing { get; }
    public IReadOnlyList<string> Changed { get; }
    public long Files { get; }
    public long Bytes { get; }
    public bool IsWhole => Missing.Count + Changed.Count == 0;
  }

  /// <summary>What happened to the folder under a running game.</summary>
  public sealed class Reload {
    internal unsafe Reload(shoal_reload* from) {
      FromVersion = Text(from->from_version);
      Version = Text(from->version);
      ChangedPaths = List(from->changed_paths, from->changed_count);
      Meta = Pairs(from->meta, from->meta_count);
      FellBack = from->fell_back != 0;
    }

    public string FromVersion { get; }
    /// <summary>Now being played; it differs from FromVersion if the release changed.</summary>
    public string Version { get; }
    /// <summary>Added, changed, repaired or removed.</summary>
    public IReadOnlyList<string> ChangedPaths { get; }
    /// <summary>The signed values of Version.</summary>
    public IReadOnlyDictionary<string, string> Meta { get; }
    /// <summary>And FromVersion is quarantined.</summary>
    public bool FellBack { get; }
  }

  /// <summary>Where a file's bytes are: all of Path, unless they lie inside a base's archive.</summary>
  public struct LocalFile {
    public LocalFile(string path, long offset, long length) {
      Path = path;
      Offset = offset;
      Length = length;
    }

    internal unsafe LocalFile(shoal_file* from) : this(Text((IntPtr)from->path), from->offset, from->length) {}

    public string Path { get; }
    public long Offset { get; }
    public long Length { get; }
  }

  /// <summary>An event of an engine. Ignore a kind that you do not know.</summary>
  public sealed class Notice {
    internal unsafe Notice(shoal_event* from, Game game, Job job) {
      Kind = from->type;
      Game = game;
      Job = job;
      Count = from->count;
      Code = from->code;
      Message = Text(from->message);
      Reload = from->reload == IntPtr.Zero ? null : new Reload((shoal_reload*)from->reload);
    }

    public NoticeKind Kind { get; }
    /// <summary>Null if it is closed, or the notice is the engine's own.</summary>
    public Game Game { get; }
    /// <summary>Null if there is none, or its task has already ended.</summary>
    public Job Job { get; }
    public long Count { get; }
    public ErrorCode Code { get; }
    public string Message { get; }
    /// <summary>For Reload and FellBack.</summary>
    public Reload Reload { get; }
  }
}
