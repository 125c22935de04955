// The numbers are those of shoal.h.
using System;

namespace Shoal {
  public enum ErrorCode {
    Ok = 0,
    /// <summary>A bug, or no memory or thread to spare.</summary>
    Internal = 1,
    /// <summary>A bad argument, or a call that makes no sense now.</summary>
    Usage = 2,
    /// <summary>A signature, a replay or an expiry.</summary>
    Untrusted = 3,
    /// <summary>No source could supply the data.</summary>
    Unavailable = 4,
    /// <summary>Space or permission.</summary>
    Disk = 5,
    Damaged = 6,
    /// <summary>Another updater, or a running game.</summary>
    Busy = 7,
    /// <summary>None is installed, on offer, fitting or allowed.</summary>
    NoRelease = 8,
    /// <summary>For the player's consent, or for a sealed release's key.</summary>
    Waiting = 9,
    Pending = 100,
    Cancelled = 130,
  }

  public enum JobState {
    Queued,
    Running,
    Paused,
    /// <summary>The link is metered, and the download is over <see cref="Limits.MeteredSize"/>.</summary>
    AwaitsConsent,
    /// <summary>The link is metered, and only optional groups are left.</summary>
    AwaitsWifi,
    Done,
  }

  public enum Verdict {
    Current,
    UpdateAvailable,
    /// <summary>The installed release may not start, and an update cures that.</summary>
    UpdateRequired,
    /// <summary>A release that it should get needs a newer host.</summary>
    AppTooOld,
  }

  public enum NoticeKind {
    /// <summary>The job ended with Code and Message.</summary>
    Done = 1,
    /// <summary>The required groups are there; the job may go on with the others.</summary>
    Playable,
    /// <summary>For Count bytes.</summary>
    AwaitsConsent,
    AwaitsWifi,
    /// <summary>A release is ready to commit; Message is its version.</summary>
    Staged,
    /// <summary>Files changed under the running game.</summary>
    Reload,
    /// <summary>The same, because the release failed.</summary>
    FellBack,
    /// <summary>The Count oldest notices were lost; the jobs still tell all.</summary>
    Dropped,
  }

  public enum HttpEnd {
    /// <summary>Whatever its status.</summary>
    Complete,
    /// <summary>No such host, or nothing listens.</summary>
    Unreachable,
    Broken,
    /// <summary>An untrusted certificate, say; trying again will not help.</summary>
    Refused,
  }

  public enum IoResult {
    Ok,
    Missing,
    /// <summary>The name exists, the folder is not empty, or another holds the lock.</summary>
    Taken,
    Full,
    Failed,
  }

  public enum OpenMode {
    Read,
    /// <summary>An existing file, for reading too.</summary>
    Write,
    /// <summary>The same, and makes it if it is missing; never truncates.</summary>
    Create,
    /// <summary>The same, and fails if the name is taken.</summary>
    CreateNew,
  }

  /// <summary>What a new file is for, which a disk without permissions ignores.</summary>
  public enum FileUse { Plain, Program, Secret }

  public enum Phase { Idle, Checking, Copying, Patching, Downloading, Committing }

  public enum Preference { Automatic, Bytes, Time }

  public enum PeerReach { Lan, Internet }

  public enum EntryType { File = 1, Folder, Other }

  public enum LogLevel { Step, Warning }

  [Flags]
  public enum Features { Http = 1, Peers = 2 }
}
