// Prints what the binding declares, in the form that the test also derives from shoal.h.
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

static class Declarations {
  const BindingFlags Statics = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;

  static int Size(Type type) {
    if (type == typeof(void)) return 0;
    if (!type.IsValueType) return IntPtr.Size;
    return Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type);
  }

  static void Main() {
    foreach (Type type in typeof(Shoal.Engine).Assembly.GetTypes()) {
      if (type.Name.StartsWith("shoal_")) {
        Console.WriteLine($"struct {type.Name} {Size(type)}");
        foreach (FieldInfo field in type.GetFields()) {
          IntPtr offset = Marshal.OffsetOf(type, field.Name);
          Console.WriteLine($"field {type.Name} {field.Name} {offset} {Size(field.FieldType)}");
        }
      } else if (type.IsEnum) {
        foreach (object value in Enum.GetValues(type)) Console.WriteLine($"value {type.Name} {value} {value:D}");
      }
      foreach (MethodInfo method in type.GetMethods(Statics).Where(m => m.Name.StartsWith("shoal_"))) {
        Marshal.Prelink(method);
        var types = new[] { method.ReturnType }.Concat(method.GetParameters().Select(p => p.ParameterType));
        Console.WriteLine($"function {method.Name} {string.Join(" ", types.Select(Size))}");
      }
    }
    // IL2CPP refuses any other callback.
    FieldInfo alive = typeof(Shoal.Engine).Assembly.GetType("Shoal.Native.Callbacks").GetField("Alive", Statics);
    System.Runtime.CompilerServices.RuntimeHelpers.RunClassConstructor(
        typeof(Shoal.Engine).Assembly.GetType("Shoal.Native.FileCallbacks").TypeHandle);
    foreach (Delegate callback in (System.Collections.IEnumerable)alive.GetValue(null)) {
      bool marked = callback.Method.CustomAttributes.Any(
          mark => mark.AttributeType.Name == "MonoPInvokeCallbackAttribute" &&
                  callback.GetType().Equals(mark.ConstructorArguments[0].Value));
      Console.WriteLine($"callback {callback.Method.Name} {callback.Method.IsStatic && marked}");
    }
  }
}
