using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Shoal.Native;
using static Shoal.Native.Values;

namespace Shoal {
  /// <summary>
  /// The install remembers Source, Channel, Host, DeviceId, Mirrors and Bases; null keeps what it has.
  /// </summary>
  public sealed class GameOptions {
    /// <summary>Required. It need not exist.</summary>
    public string Folder { get; set; }
    /// <summary>Required: the text of the title file or public key. It outranks the disk.</summary>
    public string Trust { get; set; }
    /// <summary>An http(s) URL or a repository folder; by default, the title file's URLs.</summary>
    public string Source { get; set; }
    /// <summary>"stable" at first.</summary>
    public string Channel { get; set; }
    /// <summary>What releases must fit, such as "app=1.4.2,unity=2021.3.15f1".</summary>
    public string Host { get; set; }
    /// <summary>For a first install, such as "default,hd,lang=fr".</summary>
    public string Groups { get; set; }
    /// <summary>Decides its place in rollouts; by default, a random one.</summary>
    public string DeviceId { get; set; }
    /// <summary>More URLs or folders of the repository.</summary>
    public IEnumerable<string> Mirrors { get; set; }
    /// <summary>Read-only folders, zip files or "FILE.apk!FOLDER" whose files are not copied.</summary>
    public IEnumerable<string> Bases { get; set; }
    /// <summary>The same by each path of the release, for a host that lists its base itself.</summary>
    public IReadOnlyDictionary<string, LocalFile> BaseFiles { get; set; }
    /// <summary>Folders that may hold some of the data.</summary>
    public IEnumerable<string> Reuse { get; set; }
    /// <summary>"Name: value", sent only to the source's own server.</summary>
    public IEnumerable<string> Headers { get; set; }
    /// <summary>
    /// Gives "Name: value" headers, such as a token, for the source and Mirrors. The pump calls it before the
    /// first request, and again once the server refuses them. An exception fails the job.
    /// </summary>
    public Func<Task<IEnumerable<string>>> FetchHeaders { get; set; }
    /// <summary>
    /// Sees each request to the source and Mirrors, on the engine's threads, and must not call Shoal. It gives
    /// false to be asked again in a few milliseconds. An exception fails the job.
    /// </summary>
    public Func<Signing, bool> Sign { get; set; }
    /// <summary>On the bytes kept for rollbacks; 0 means no limit.</summary>
    public long RetainLimit { get; set; }
    /// <summary>What to save where a patch costs more time than it saves; by default, bytes if metered.</summary>
    public Preference Prefer { get; set; }

    internal unsafe shoal_game_options ToNative(Arena arena, IntPtr signer) => new shoal_game_options {
      size = (uint)sizeof(shoal_game_options),
      folder = arena.Text(Folder),
      source = arena.Text(Source),
      trust = arena.Text(Trust),
      channel = arena.Text(Channel),
      host = arena.Text(Host),
      groups = arena.Text(Groups),
      device_id = arena.Text(DeviceId),
      mirrors = arena.List(Mirrors),
      bases = arena.List(Bases),
      base_files = BaseFiles == null ? IntPtr.Zero : CopyBaseFiles(arena),
      base_file_count = BaseFiles == null ? 0 : (uint)BaseFiles.Count,
      reuse = arena.List(Reuse),
      headers = arena.List(Headers),
      sign = signer == IntPtr.Zero ? IntPtr.Zero : Callbacks.Sign,
      sign_user = signer,
      retain_limit = Count(RetainLimit, nameof(RetainLimit)),
      prefer = Prefer,
    };

    unsafe IntPtr CopyBaseFiles(Arena arena) {
      var files = new shoal_base_file[BaseFiles.Count];
      int next = 0;
      foreach (KeyValuePair<string, LocalFile> pair in BaseFiles) {
        files[next++] = new shoal_base_file {
          path = arena.Text(pair.Key),
          file = arena.Text(pair.Value.Path),
          offset = Count(pair.Value.Offset, "a base file's Offset"),
          length = Count(pair.Value.Length, "a base file's Length"),
        };
      }
      fixed (shoal_base_file* first = files) return arena.Copy(first, files.Length * sizeof(shoal_base_file));
    }
  }

  public struct JobOptions {
    /// <summary>Downloads now; a later update or CommitStagedAsync commits, even offline.</summary>
    public bool StageOnly { get; set; }
    /// <summary>Reports the download and the disk space needed, and changes nothing.</summary>
    public bool DryRun { get; set; }
    /// <summary>Leaves the other groups to a later job.</summary>
    public bool RequiredOnly { get; set; }
    /// <summary>Overwrites changed and foreign files rather than move them aside.</summary>
    public bool DiscardChanges { get; set; }
    /// <summary>Goes to the front of the queue.</summary>
    public bool First { get; set; }

    internal unsafe shoal_job_options ToNative() => new shoal_job_options {
      size = (uint)sizeof(shoal_job_options),
      stage_only = Flag(StageOnly),
      dry_run = Flag(DryRun),
      required_only = Flag(RequiredOnly),
      discard_changes = Flag(DiscardChanges),
      first = Flag(First),
    };
  }

  public struct PlayOptions {
    /// <summary>Hashes each file before it is first handed out, rather than only critical ones.</summary>
    public bool HashEverything { get; set; }
    /// <summary>Hashes all critical files now, for a program that will not resolve them.</summary>
    public bool CheckCritical { get; set; }
    /// <summary>Programs that this process starts from now on hold the lease too.</summary>
    public bool ShareWithChildren { get; set; }
    /// <summary>For a tool or an editor, whose crash says nothing about the release.</summary>
    public bool NotAStart { get; set; }

    internal unsafe shoal_play_options ToNative() => new shoal_play_options {
      size = (uint)sizeof(shoal_play_options),
      hash_everything = Flag(HashEverything),
      check_critical = Flag(CheckCritical),
      share_with_children = Flag(ShareWithChildren),
      not_a_start = Flag(NotAStart),
    };
  }
}
