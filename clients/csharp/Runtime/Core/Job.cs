using System;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Shoal.Native;

namespace Shoal {
  /// <summary>
  /// Work on the engine's threads. Any thread may steer it, and changes take effect within 100 ms; once it
  /// has ended they do nothing. It needs no disposing. After a failure or a cancel the folder is wholly one
  /// release, and the same call continues from what was downloaded.
  /// </summary>
  public abstract unsafe class Job {
    readonly object gate = new object();
    readonly IProgress<JobProgress> listener;
    JobHandle handle; // null once it has ended
    CancellationTokenRegistration registration;
    JobProgress latest;
    JobProgress? reported;

    internal Job(Game game, JobHandle handle, IProgress<JobProgress> listener) {
      Game = game;
      this.handle = handle;
      this.listener = listener;
      if (handle != null) Id = Api.shoal_job_id(handle);
      else MarkDone();
    }

    public Game Game { get; }

    /// <summary>Never repeated by an engine; 0 for a job that ended before it began.</summary>
    public long Id { get; }

    /// <summary>As it is now, whether or not the pump has run.</summary>
    public JobProgress Progress {
      get {
        lock (gate) {
          if (handle == null) return latest;
          var progress = new shoal_progress { size = (uint)sizeof(shoal_progress) };
          Api.shoal_job_progress(handle, &progress);
          return latest = new JobProgress(&progress);
        }
      }
    }

    /// <summary>It keeps its place, and lets those behind it run.</summary>
    public void Pause() => Steer(Api.shoal_job_pause);

    public void Resume() => Steer(Api.shoal_job_resume);

    /// <summary>A commit that has begun is finished, so the job may still succeed.</summary>
    public void Cancel() => Steer(Api.shoal_job_cancel);

    /// <summary>Lets it use the metered link for what it is waiting for.</summary>
    public void Consent() => Steer(Api.shoal_job_consent);

    /// <summary>To this place in the queue, from 0. A running job that is overtaken goes on later.</summary>
    public void Move(int position) {
      var place = (uint)Values.Count(position, nameof(position));
      Steer(job => Api.shoal_job_move(job, place));
    }

    void Steer(Action<JobHandle> call) {
      lock (gate) {
        if (handle != null) call(handle);
      }
    }

    void MarkDone() {
      var done = new shoal_progress { state = JobState.Done, position = -1 };
      if (latest.State != JobState.Done) latest = new JobProgress(&done);
    }

    internal void CancelWith(CancellationToken cancellation) {
      CancellationTokenRegistration made = cancellation.Register(Cancel);
      lock (gate) {
        if (handle != null) {
          registration = made;
          return;
        }
      }
      made.Dispose();
    }

    // Only the pump calls it.
    internal void Report() {
      JobProgress now = Progress;
      if (now.Playable) BecomePlayable();
      if (listener == null || (reported.HasValue && reported.Value.SameAs(now))) return;
      reported = now;
      listener.Report(now);
    }

    // Ends the task as the job ended, or as cancelled if the job is still running. Later calls do nothing.
    internal void Finish() {
      lock (gate) {
        if (handle == null) return;
        shoal_error error;
        Settle(handle, Api.shoal_job_wait(handle, 0, &error), &error);
        latest = Progress;
        MarkDone();
        handle.Dispose();
        handle = null;
      }
      registration.Dispose(); // it waits for a Cancel that is under way, which needs the lock
    }

    internal abstract void BecomePlayable();
    internal abstract void Settle(JobHandle job, ErrorCode code, shoal_error* error);
  }

  /// <summary>
  /// Awaiting it gives the result, or throws <see cref="ShoalException"/> or OperationCanceledException.
  /// </summary>
  public sealed unsafe class Job<T> : Job {
    // The host's code must not run inside the pump's locks.
    const TaskCreationOptions Detached = TaskCreationOptions.RunContinuationsAsynchronously;

    readonly TaskCompletionSource<T> result = new TaskCompletionSource<T>(Detached);
    readonly TaskCompletionSource<bool> playable = new TaskCompletionSource<bool>(Detached);
    readonly Func<JobHandle, T> read;
    readonly CancellationToken cancellation;

    internal Job(Game game, JobHandle handle, Func<JobHandle, T> read, IProgress<JobProgress> listener,
                 CancellationToken cancellation) : base(game, handle, listener) {
      this.read = read;
      this.cancellation = cancellation;
    }

    internal static Job<T> Ready(Game game, T value) {
      var job = new Job<T>(game, null, null, null, CancellationToken.None);
      job.Succeed(value);
      return job;
    }

    internal static Job<T> Cancelled(Game game, CancellationToken cancellation) {
      var job = new Job<T>(game, null, null, null, cancellation);
      job.EndCancelled();
      return job;
    }

    public Task<T> Task => result.Task;

    /// <summary>Ends once the required groups are there, or else as the job does.</summary>
    public Task WhenPlayable => playable.Task;

    public TaskAwaiter<T> GetAwaiter() => Task.GetAwaiter();

    internal override void BecomePlayable() => playable.TrySetResult(true);

    internal override void Settle(JobHandle job, ErrorCode code, shoal_error* error) {
      // To find damage is what a verify is for.
      if (code == ErrorCode.Ok || (code == ErrorCode.Damaged && Api.shoal_job_damage(job) != null)) {
        Succeed(read(job));
      } else if (code == ErrorCode.Cancelled || code == ErrorCode.Pending) {
        EndCancelled();
      } else {
        ShoalException failure = Values.Failure(error);
        result.SetException(failure);
        // Most hosts never look at the second task, which must not count as a failure that nobody saw.
        if (playable.TrySetException(failure)) GC.KeepAlive(playable.Task.Exception);
      }
    }

    void EndCancelled() {
      CancellationToken cause = cancellation.IsCancellationRequested ? cancellation : CancellationToken.None;
      result.TrySetCanceled(cause);
      playable.TrySetCanceled(cause);
    }

    void Succeed(T value) {
      BecomePlayable();
      result.SetResult(value);
    }
  }
}
