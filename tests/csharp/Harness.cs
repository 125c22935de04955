// The program of a test: it runs the scenario "Class.Method". tests/e2e/support/csharp.py starts it.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Shoal;

static class Harness {
  public static readonly string Folder = Environment.GetEnvironmentVariable("FOLDER");
  public static readonly string Source = Environment.GetEnvironmentVariable("SOURCE");
  public static readonly string Trust = Environment.GetEnvironmentVariable("TRUST");

  public static GameOptions Options(string suffix = "") =>
      new GameOptions { Folder = Folder + suffix, Source = Source, Trust = Trust };

  // Returns once the test has done it.
  public static void Ask(params string[] words) {
    Console.WriteLine("ask\t" + string.Join("\t", words));
    Console.ReadLine();
  }

  public static void Require(bool holds, [CallerLineNumber] int line = 0) => Equal(holds, true, line);

  public static void Equal<T>(T actual, T expected, [CallerLineNumber] int line = 0) {
    if (!Equals(actual, expected)) throw new Exception($"line {line}: got '{actual}', not '{expected}'");
  }

  public static T Throws<T>(Action action) where T : Exception {
    try {
      action();
    } catch (T error) {
      return error;
    }
    throw new Exception("nothing threw " + typeof(T).Name);
  }

  public static T Wait<T>(this Job<T> job) => job.GetAwaiter().GetResult();

  public static ErrorCode Failure<T>(Job<T> job) => Throws<ShoalException>(() => job.Wait()).Code;

  public static async Task Until(Func<bool> condition) {
    while (!condition()) await Task.Delay(5);
  }

  static void Main(string[] words) {
    string[] name = words[0].Split('.');
    (Type.GetType(name[0]).GetMethod(name[1]).Invoke(null, null) as Task)?.GetAwaiter().GetResult();
    Console.WriteLine("passed");
  }
}

// Unlike Progress<T>, it calls at once.
sealed class Listener : IProgress<JobProgress> {
  readonly Action<JobProgress> hear;

  public Listener(Action<JobProgress> hear) { this.hear = hear; }

  public void Report(JobProgress progress) => hear(progress);
}
