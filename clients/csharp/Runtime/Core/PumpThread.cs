using System.Threading;

namespace Shoal {
  // Pumps an engine for a program with no frame loop, until the engine is disposed of. It sleeps while there
  // is no job.
  sealed class PumpThread {
    const int ProgressMilliseconds = 50;

    readonly Engine engine;
    readonly SynchronizationContext context = SynchronizationContext.Current;
    readonly AutoResetEvent woken = new AutoResetEvent(false);
    int postedPumps;

    public PumpThread(Engine engine) {
      this.engine = engine;
      new Thread(Run) { IsBackground = true, Name = "Shoal pump" }.Start();
    }

    public void Wake() => woken.Set();

    void Run() {
      while (!engine.IsDisposed) {
        woken.WaitOne(engine.HasJobs ? ProgressMilliseconds : Timeout.Infinite);
        if (context == null) engine.Pump();
        else if (!engine.IsDisposed && Interlocked.Exchange(ref postedPumps, 1) == 0) context.Post(Pump, null);
      }
    }

    // A busy window gets one message, not a backlog.
    void Pump(object unused) {
      Volatile.Write(ref postedPumps, 0);
      engine.Pump();
    }
  }
}
