using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Shoal.Native {
  // Plain values between C and C#.
  static unsafe class Values {
    public static string Text(IntPtr text) {
      int size = 0;
      while (text != IntPtr.Zero && ((byte*)text)[size] != 0) size++;
      return size == 0 ? "" : Encoding.UTF8.GetString((byte*)text, size);
    }

    public static string[] List(IntPtr list, int count) {
      var texts = new string[count];
      for (int i = 0; i < count; i++) texts[i] = Text(((IntPtr*)list)[i]);
      return texts;
    }

    public static Dictionary<string, string> Pairs(IntPtr list, int count) {
      var pairs = (shoal_pair*)list;
      var map = new Dictionary<string, string>(count);
      for (int i = 0; i < count; i++) map[Text(pairs[i].key)] = Text(pairs[i].value);
      return map;
    }

    public static int Flag(bool value) => value ? 1 : 0;

    public static ulong Count(long value, string name) {
      if (value < 0) throw new ShoalException(ErrorCode.Usage, name + " is negative; give 0 or more");
      return (ulong)value;
    }

    // Rounds up, and makes SHOAL_FOREVER of an infinite time.
    public static uint Time(TimeSpan time, long ticksPerUnit, string name) {
      if (time == System.Threading.Timeout.InfiniteTimeSpan) return uint.MaxValue;
      ulong units = (Count(time.Ticks, name) + (ulong)ticksPerUnit - 1) / (ulong)ticksPerUnit;
      return (uint)Math.Min(units, uint.MaxValue);
    }

    public static ShoalException Failure(shoal_error* error) =>
        new ShoalException(error->code, Text((IntPtr)error->message));

    public static void Check(ErrorCode code, shoal_error* error) {
      if (code != ErrorCode.Ok) throw Failure(error);
    }

    // The object that a callback's `user` stands for.
    public static T Target<T>(IntPtr user) => (T)GCHandle.FromIntPtr(user).Target;

    public static IntPtr Keep(object target) => GCHandle.ToIntPtr(GCHandle.Alloc(target));

    public static void Forget(IntPtr user) => GCHandle.FromIntPtr(user).Free();
  }
}
