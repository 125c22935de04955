// Carries what the library's threads have to tell over to the host's thread.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Threading;
using Shoal.Native;

namespace Shoal {
  public sealed unsafe partial class Engine {
    const int MostWaitingLines = 10000;

    readonly ConcurrentQueue<Action> posted = new ConcurrentQueue<Action>();
    readonly List<Job> watched = new List<Job>();
    readonly List<Job> ended = new List<Job>();
    int waitingLines;
    int pumping;

    /// <summary>Raised by the pump for every game's notices.</summary>
    public event Action<Notice> Notified;

    internal bool HasJobs {
      get {
        lock (Gate) return jobs.Count > 0;
      }
    }

    /// <summary>
    /// Raises notices, reports progress, ends tasks, and calls the log, the transport and FetchHeaders, all on
    /// this thread. It does not block, and makes no garbage while nothing happens. A handler's exception is
    /// passed on, and the next call goes on from there. During another pump or after Dispose it does nothing.
    /// </summary>
    public void Pump() {
      if (disposed || Interlocked.Exchange(ref pumping, 1) == 1) return;
      try {
        // Chosen first, so that a task ends only after its notices and its last progress.
        lock (Gate) {
          foreach (Job job in jobs.Values) watched.Add(job);
        }
        foreach (Job job in watched) {
          if (job.Progress.State == JobState.Done) ended.Add(job);
        }
        Action action;
        while (!disposed && posted.TryDequeue(out action)) action();
        for (Notice notice = TakeNotice(); notice != null; notice = TakeNotice()) {
          Notified?.Invoke(notice);
          notice.Game?.Notify(notice);
        }
        foreach (Job job in watched) job.Report();
      } finally {
        foreach (Job job in ended) Finish(job);
        watched.Clear();
        ended.Clear();
        Volatile.Write(ref pumping, 0);
      }
    }

    internal void Wake() => pumpThread?.Wake();

    // Has the pump run it.
    internal void Post(Action action) {
      posted.Enqueue(action);
      Wake();
    }

    internal void Log(LogLevel level, long gameId, string line) {
      if (options.Log == null || Volatile.Read(ref waitingLines) >= MostWaitingLines) return;
      Interlocked.Increment(ref waitingLines);
      Post(() => {
        Interlocked.Decrement(ref waitingLines);
        options.Log(level, gameId, line);
      });
    }

    // For an exception of the host's, which cannot pass through the library.
    internal void Warn(string thrower, Exception error) =>
        Log(LogLevel.Warning, 0, $"{thrower} threw {error.GetType().Name}: {error.Message}");

    Notice TakeNotice() {
      var taken = new shoal_event { size = (uint)sizeof(shoal_event) };
      lock (Gate) {
        if (disposed || Api.shoal_poll_event(handle, &taken) == 0) return null;
        Game game;
        Job job;
        games.TryGetValue(taken.game_id, out game);
        jobs.TryGetValue(taken.job_id, out job);
        return new Notice(&taken, game, job);
      }
    }

    void Finish(Job job) {
      job.Finish();
      lock (Gate) jobs.Remove(job.Id);
    }
  }
}
