using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Shoal.Native {
  // Copies of a call's arguments for the library, which last until Dispose. Null stays null.
  sealed unsafe class Arena : IDisposable {
    readonly List<IntPtr> blocks = new List<IntPtr>();

    public IntPtr Allocate(int size) {
      blocks.Add(Marshal.AllocHGlobal(Math.Max(size, 1)));
      return blocks[blocks.Count - 1];
    }

    public IntPtr Copy(void* bytes, int size) {
      IntPtr block = Allocate(size);
      Buffer.MemoryCopy(bytes, (void*)block, size, size);
      return block;
    }

    public IntPtr Text(string text) {
      if (text == null) return IntPtr.Zero;
      // C would see only the start of it, which may name another file.
      if (text.IndexOf('\0') >= 0) throw new ShoalException(ErrorCode.Usage, "text holds a NUL; remove it");
      int size = Encoding.UTF8.GetByteCount(text);
      var bytes = (byte*)Allocate(size + 1);
      fixed (char* letters = text) Encoding.UTF8.GetBytes(letters, text.Length, bytes, size);
      bytes[size] = 0;
      return (IntPtr)bytes;
    }

    public IntPtr List(IEnumerable<string> texts) {
      if (texts == null) return IntPtr.Zero;
      string[] all = texts.ToArray();
      if (all.Contains(null)) throw new ShoalException(ErrorCode.Usage, "a list holds null; remove it");
      var list = (IntPtr*)Allocate((all.Length + 1) * IntPtr.Size);
      for (int i = 0; i < all.Length; i++) list[i] = Text(all[i]);
      list[all.Length] = IntPtr.Zero;
      return (IntPtr)list;
    }

    public void Dispose() {
      foreach (IntPtr block in blocks) Marshal.FreeHGlobal(block);
      blocks.Clear();
    }
  }
}
