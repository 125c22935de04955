// Stand-ins for the few Unity classes that the package uses. Like Unity's, they work only on the main thread.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;

// What a test does in Unity's place.
public static class Player {
  static readonly BlockingCollection<Action> Posted = new BlockingCollection<Action>();
  static Thread main;

  public static readonly List<UnityEngine.MonoBehaviour> Behaviours = new List<UnityEngine.MonoBehaviour>();
  public static readonly List<string> Console = new List<string>();

  sealed class Context : SynchronizationContext {
    public override void Post(SendOrPostCallback call, object state) => Player.Post(() => call(state));
  }

  public static void Boot() {
    main = Thread.CurrentThread;
    SynchronizationContext.SetSynchronizationContext(new Context());
  }

  public static void RunUntil(Func<bool> condition) {
    while (!condition()) {
      UnityEngine.Time.realtimeSinceStartup += 0.1f;
      for (int left = Posted.Count; left > 0; left--) Posted.Take()();
      if (UnityEngine.Application.isPlaying) Broadcast("Update");
      UnityEditor.EditorApplication.update?.Invoke();
      Thread.Sleep(1);
    }
  }

  public static void Broadcast(string message, params object[] arguments) {
    foreach (UnityEngine.MonoBehaviour behaviour in Behaviours.ToArray()) Send(behaviour, message, arguments);
  }

  public static void Send(object to, string message, params object[] arguments) =>
      to.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic)?.Invoke(to, arguments);

  internal static void Post(Action action) => Posted.Add(action);

  internal static T OnMain<T>(T value) {
    if (Thread.CurrentThread != main) throw new InvalidOperationException("not on the main thread");
    return value;
  }
}

namespace AOT {
  public sealed class MonoPInvokeCallbackAttribute : Attribute {
    public MonoPInvokeCallbackAttribute(Type type) {}
  }
}

namespace UnityEditor {
  public static class EditorApplication {
    public delegate void CallbackFunction();

    public static CallbackFunction update;
    public static event Action quitting;

    public static void Quit() => quitting?.Invoke();
  }

  public static class AssemblyReloadEvents {
    public delegate void AssemblyReloadCallback();

    public static event AssemblyReloadCallback beforeAssemblyReload;

    public static bool IsWatched => beforeAssemblyReload != null;

    public static void Reload() => beforeAssemblyReload?.Invoke();
  }
}

namespace UnityEngine {
  public enum HideFlags { None, HideInHierarchy }

  public enum NetworkReachability { NotReachable, ReachableViaCarrierDataNetwork, ReachableViaLocalAreaNetwork }

  public sealed class TooltipAttribute : Attribute {
    public TooltipAttribute(string text) {}
  }

  public sealed class AddComponentMenu : Attribute {
    public AddComponentMenu(string path) {}
  }

  public static class Time {
    public static float realtimeSinceStartup;
  }

  public static class Application {
    public static string version = "1.4.2", unityVersion = "2021.3.15f1", persistentDataPath;
    public static bool isPlaying = true, isEditor, isMobilePlatform, isConsolePlatform;
    public static NetworkReachability internetReachability = NetworkReachability.ReachableViaLocalAreaNetwork;
    public static event Action quitting;

    public static void Quit() {
      quitting?.Invoke();
      foreach (MonoBehaviour behaviour in Player.Behaviours.ToArray()) Object.Destroy(behaviour.gameObject);
    }
  }

  public static class Debug {
    public static void Log(object message) {
      Console.WriteLine(message);
      Player.OnMain(Player.Console).Add(message.ToString());
    }

    public static void LogWarning(object message) => Log(message);
    public static void LogError(object message) => Log(message);
  }

  public class Object {
    public string name;
    public HideFlags hideFlags;

    public static T Instantiate<T>(T original) where T : Object => (T)Player.OnMain(original).MemberwiseClone();

    public static void DontDestroyOnLoad(Object target) {
      if (!Application.isPlaying) throw new InvalidOperationException("not in play mode");
    }

    public static void Destroy(Object target) {
      foreach (MonoBehaviour gone in Player.OnMain(Player.Behaviours).FindAll(b => b.gameObject == target)) {
        Player.Behaviours.Remove(gone);
        Player.Send(gone, "OnDestroy");
      }
    }
  }

  public class MonoBehaviour : Object {
    public GameObject gameObject;
  }

  public sealed class GameObject : Object {
    public GameObject(string name) { this.name = Player.OnMain(name); }

    public T AddComponent<T>() where T : MonoBehaviour {
      var added = (T)Activator.CreateInstance(typeof(T));
      added.gameObject = this;
      Player.Behaviours.Add(added);
      Player.Post(() => Player.Send(added, "Start"));
      return added;
    }
  }

  public sealed class TextAsset : Object {
    public TextAsset(string text) { this.text = text; }

    public string text { get; }
  }

  // A bundle is a file that starts with "bundle " and its prefab's name, and only one can be loaded.
  public sealed class AssetBundle : Object {
    static AssetBundle loaded;

    public static AssetBundle LoadFromFile(string path, uint crc, ulong offset) {
      if (Player.OnMain(loaded) != null) throw new InvalidOperationException("the bundle is already loaded");
      byte[] head = File.ReadAllBytes(path).Skip((int)offset).TakeWhile(next => next != '\n').ToArray();
      string[] words = System.Text.Encoding.UTF8.GetString(head).Split(' ');
      return loaded = words[0] == "bundle" ? new AssetBundle { name = words[1] } : null;
    }

    public T LoadAsset<T>(string asset) where T : Object => new GameObject(name) as T;

    public void Unload(bool unloadAllLoadedObjects) => loaded = null;
  }
}
