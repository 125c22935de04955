// The state of an install and of its peers, as copies that never change.
using System;
using System.Collections.Generic;
using Shoal.Native;
using static Shoal.Native.Values;

namespace Shoal {
  public sealed class Status {
    internal unsafe Status(shoal_status* from) {
      Title = Text(from->title);
      Source = Text(from->source);
      Channel = Text(from->channel);
      DeviceId = Text(from->device_id);
      Version = Text(from->version);
      PreviousVersion = Text(from->previous_version);
      StagedVersion = Text(from->staged_version);
      OfferedVersion = Text(from->offered_version);
      Reason = Text(from->reason);
      Verdict = from->verdict;
      Startable = from->startable != 0;
      Pinned = from->pinned != 0;
      Confirmed = from->confirmed != 0;
      Failures = from->failures;
      Quarantined = List(from->quarantined, from->quarantined_count);
      Meta = Pairs(from->meta, from->meta_count);
      OfferedMeta = Pairs(from->offered_meta, from->offered_meta_count);
      var groups = new Group[from->group_count];
      for (int i = 0; i < groups.Length; i++) groups[i] = new Group((shoal_group*)from->groups + i);
      Groups = groups;
      Files = from->files;
      Bytes = from->bytes;
      DisplacedFiles = from->displaced_files;
      DisplacedBytes = from->displaced_bytes;
      LockedVersion = Text(from->locked_version);
      Preloaded = from->preloaded != 0;
    }

    public string Title { get; }
    /// <summary>Without any token.</summary>
    public string Source { get; }
    public string Channel { get; }
    public string DeviceId { get; }
    /// <summary>Empty if nothing is installed.</summary>
    public string Version { get; }
    public string PreviousVersion { get; }
    public string StagedVersion { get; }
    public string OfferedVersion { get; }
    /// <summary>Why it is not startable, or else why the app is too old.</summary>
    public string Reason { get; }
    public Verdict Verdict { get; }
    public bool Startable { get; }
    public bool Pinned { get; }
    public bool Confirmed { get; }
    /// <summary>Of the installed release, while it is unconfirmed.</summary>
    public int Failures { get; }
    /// <summary>Versions.</summary>
    public IReadOnlyList<string> Quarantined { get; }
    /// <summary>The installed release's signed values.</summary>
    public IReadOnlyDictionary<string, string> Meta { get; }
    /// <summary>The offered one's; only from CheckAsync.</summary>
    public IReadOnlyDictionary<string, string> OfferedMeta { get; }
    public IReadOnlyList<Group> Groups { get; }
    public long Files { get; }
    public long Bytes { get; }
    /// <summary>All that lie in .shoal/displaced.</summary>
    public int DisplacedFiles { get; }
    public long DisplacedBytes { get; }
    /// <summary>A sealed release that this device gets once it has the key; else empty.</summary>
    public string LockedVersion { get; }
    /// <summary>All that it needs of that release is on this disk.</summary>
    public bool Preloaded { get; }
  }

  public sealed class Group {
    internal unsafe Group(shoal_group* from) {
      Name = Text(from->name);
      Tags = Text(from->tags).Split(new[] { ',' }, StringSplitOptions.RemoveEmptyEntries);
      Chosen = from->chosen != 0;
      Required = from->required != 0;
      Files = from->files;
      Bytes = from->bytes;
      FilesHeld = from->files_held;
      BytesHeld = from->bytes_held;
    }

    public string Name { get; }
    public IReadOnlyList<string> Tags { get; }
    public bool Chosen { get; }
    public bool Required { get; }
    public long Files { get; }
    public long Bytes { get; }
    public long FilesHeld { get; }
    public long BytesHeld { get; }
  }

  public sealed class PeerStatus {
    internal unsafe PeerStatus(shoal_peer_status* from) {
      GamesShared = from->games_shared;
      BytesUploaded = from->bytes_uploaded;
      Address = Text((IntPtr)from->address);
    }

    public int GamesShared { get; }
    public long BytesUploaded { get; }
    /// <summary>"host:port", or empty while it shares nothing.</summary>
    public string Address { get; }
  }
}
