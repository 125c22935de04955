using System;
using System.Collections.Generic;
using System.Threading;
using Shoal.Native;

namespace Shoal {
  /// <summary>They are read once, when the engine is made. Null or 0 is each one's default.</summary>
  public sealed class EngineOptions {
    public Limits Limits { get; set; }
    /// <summary>Null keeps peers off. They cannot be used with Http or MakeThread.</summary>
    public PeerOptions Peers { get; set; }
    /// <summary>A LAN cache node's URL, "auto" to look for one, or "off".</summary>
    public string Node { get; set; }
    /// <summary>Certificates to trust in place of the system's.</summary>
    public string CaFile { get; set; }
    /// <summary>The silence before a request is tried again; 15 seconds by default.</summary>
    public TimeSpan StallTimeout { get; set; }
    /// <summary>How many notices may wait for the pump; 1024 by default.</summary>
    public int NoticeCapacity { get; set; }
    /// <summary>Called by the pump with each line, and the id of its game or 0.</summary>
    public Action<LogLevel, long, string> Log { get; set; }
    /// <summary>In place of the library's own HTTP.</summary>
    public IHttpTransport Http { get; set; }
    /// <summary>In place of the library's own file calls. The chunk index then lives in memory.</summary>
    public IHostFiles Files { get; set; }
    /// <summary>Makes, but does not start, a thread with 512 KiB of stack or more. Runs anywhere.</summary>
    public Func<ThreadStart, Thread> MakeThread { get; set; }
    /// <summary>The host calls <see cref="Engine.Pump"/> each frame, and no thread is made for it.</summary>
    public bool HostPumps { get; set; }

    internal EngineOptions Copy() => (EngineOptions)MemberwiseClone();

    internal unsafe shoal_engine_options ToNative(Arena arena, IntPtr user) {
      shoal_limits limits = (Limits ?? new Limits()).ToNative();
      return new shoal_engine_options {
        size = (uint)sizeof(shoal_engine_options),
        event_capacity = (uint)Values.Count(NoticeCapacity, nameof(NoticeCapacity)),
        user = user,
        log = Log == null ? IntPtr.Zero : Callbacks.Log,
        wake = HostPumps ? IntPtr.Zero : Callbacks.Wake,
        limits = arena.Copy(&limits, sizeof(shoal_limits)),
        peers = Peers == null ? IntPtr.Zero : Peers.ToNative(arena),
        node = arena.Text(Node),
        ca_file = arena.Text(CaFile),
        http = Http == null ? IntPtr.Zero : Callbacks.Http(arena, user),
        files = Files == null ? IntPtr.Zero : FileCallbacks.Functions(arena, user, Files),
        threads = MakeThread == null ? IntPtr.Zero : Callbacks.Threads(arena, user),
        stall_timeout_ms = Values.Time(StallTimeout, TimeSpan.TicksPerMillisecond, nameof(StallTimeout)),
      };
    }
  }

  /// <summary>For all games of an engine together. But for MeteredSize, 0 means no limit.</summary>
  public sealed class Limits {
    /// <summary>At least 4. Those of peers and health reports are not counted.</summary>
    public int Threads { get; set; }
    /// <summary>Bytes of buffers; at least 32 MiB.</summary>
    public long Memory { get; set; }
    /// <summary>Bytes a second.</summary>
    public long DownloadRate { get; set; }
    public long UploadRate { get; set; }
    /// <summary>The most that a job downloads on a metered link without consent.</summary>
    public long MeteredSize { get; set; }

    internal unsafe shoal_limits ToNative() => new shoal_limits {
      size = (uint)sizeof(shoal_limits),
      threads = (uint)Values.Count(Threads, nameof(Threads)),
      memory = Values.Count(Memory, nameof(Memory)),
      download_rate = Values.Count(DownloadRate, nameof(DownloadRate)),
      upload_rate = Values.Count(UploadRate, nameof(UploadRate)),
      metered_size = Values.Count(MeteredSize, nameof(MeteredSize)),
    };
  }

  public sealed class PeerOptions {
    public PeerReach Reach { get; set; }
    /// <summary>"host:port"; by default, every interface and a free port.</summary>
    public string Listen { get; set; }
    /// <summary>Besides the channels'.</summary>
    public IEnumerable<string> Trackers { get; set; }
    /// <summary>More subnets of the LAN, such as "10.1.0.0/16".</summary>
    public IEnumerable<string> LanRanges { get; set; }
    /// <summary>Where uploads are counted; required with UploadPerMonth.</summary>
    public string LedgerFolder { get; set; }
    /// <summary>Bytes; 0 means no limit.</summary>
    public long UploadPerMonth { get; set; }
    /// <summary>How long to go on sharing a game after each download.</summary>
    public TimeSpan Linger { get; set; }
    /// <summary>Asks the router to open the port; only for the internet.</summary>
    public bool MapPorts { get; set; }

    internal unsafe IntPtr ToNative(Arena arena) {
      var options = new shoal_peer_options {
        size = (uint)sizeof(shoal_peer_options),
        reach = Reach,
        listen = arena.Text(Listen),
        trackers = arena.List(Trackers),
        lan_ranges = arena.List(LanRanges),
        ledger_folder = arena.Text(LedgerFolder),
        upload_per_month = Values.Count(UploadPerMonth, nameof(UploadPerMonth)),
        linger_seconds = Values.Time(Linger, TimeSpan.TicksPerSecond, nameof(Linger)),
        map_ports = Values.Flag(MapPorts),
      };
      return arena.Copy(&options, sizeof(shoal_peer_options));
    }
  }
}
