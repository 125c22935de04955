// A call on a closed handle throws ObjectDisposedException, and no handle is freed under a call.
using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Shoal.Native {
  abstract class Handle : SafeHandle {
    protected Handle(IntPtr pointer) : base(IntPtr.Zero, true) { SetHandle(pointer); }

    public override bool IsInvalid => handle == IntPtr.Zero;
  }

  sealed class EngineHandle : Handle {
    readonly ManualResetEventSlim unused = new ManualResetEventSlim();

    public EngineHandle(IntPtr pointer) : base(pointer) {}

    // Waits for the calls and handles that still use the engine. The last of them does not destroy it,
    // because its threads must have ended by the time that this returns.
    public void Destroy() {
      IntPtr engine = handle;
      Dispose();
      unused.Wait();
      Api.shoal_engine_destroy(engine);
    }

    protected override bool ReleaseHandle() {
      unused.Set();
      return true;
    }
  }

  // Keeps the engine, which would free it, until it is released.
  abstract class OwnedHandle : Handle {
    readonly EngineHandle engine;

    protected OwnedHandle(EngineHandle engine, IntPtr pointer) : base(IntPtr.Zero) {
      bool added = false;
      engine.DangerousAddRef(ref added);
      this.engine = engine;
      SetHandle(pointer);
    }

    protected abstract void Free();

    protected override bool ReleaseHandle() {
      Free();
      engine.DangerousRelease();
      return true;
    }
  }

  sealed class GameHandle : OwnedHandle {
    public GameHandle(EngineHandle engine, IntPtr pointer) : base(engine, pointer) {}

    protected override void Free() => Api.shoal_game_close(handle);
  }

  sealed class JobHandle : OwnedHandle {
    public JobHandle(EngineHandle engine, IntPtr pointer) : base(engine, pointer) {}

    protected override void Free() => Api.shoal_job_release(handle);
  }
}
