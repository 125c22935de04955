using Shoal.Native;

namespace Shoal {
  public struct JobProgress {
    internal unsafe JobProgress(shoal_progress* from) {
      State = from->state;
      Phase = from->phase;
      Done = from->done;
      Total = from->total;
      AwaitedSize = from->awaited_size;
      Position = from->position;
      Playable = from->playable != 0;
    }

    public JobState State { get; }
    public Phase Phase { get; }
    /// <summary>Bytes of this phase.</summary>
    public long Done { get; }
    public long Total { get; }
    /// <summary>Of the download that awaits consent.</summary>
    public long AwaitedSize { get; }
    /// <summary>In the queue, from 0; -1 if it is not in the queue.</summary>
    public int Position { get; }
    /// <summary>The required groups are there.</summary>
    public bool Playable { get; }
    /// <summary>Of this phase, from 0 to 1.</summary>
    public float Fraction => Total > 0 ? (float)Done / Total : 0;

    // Equals would box it, and so make garbage each frame.
    internal bool SameAs(JobProgress other) =>
        State == other.State && Phase == other.Phase && Done == other.Done && Total == other.Total &&
        AwaitedSize == other.AwaitedSize && Position == other.Position && Playable == other.Playable;
  }
}
