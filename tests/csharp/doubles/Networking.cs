// UnityWebRequest on real HTTP. Like Unity's, it fetches on another thread and calls back between frames.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Threading;

namespace UnityEngine {
  public class AsyncOperation {
    public event Action<AsyncOperation> completed;

    internal void Complete() => completed?.Invoke(this);
  }
}

namespace UnityEngine.Networking {
  public sealed class UnityWebRequestAsyncOperation : AsyncOperation {}

  public sealed class UploadHandlerRaw {
    public UploadHandlerRaw(byte[] data) { this.data = data; }

    public byte[] data { get; }
  }

  public class DownloadHandlerScript {
    readonly byte[] buffer;

    public DownloadHandlerScript(byte[] preallocatedBuffer) { buffer = preallocatedBuffer; }

    protected virtual bool ReceiveData(byte[] data, int dataLength) => true;

    internal bool Deliver(byte[] bytes, int count) {
      Array.Copy(bytes, buffer, count);
      return ReceiveData(buffer, count);
    }
  }

  public sealed class UnityWebRequest : IDisposable {
    public enum Result { InProgress, Success, ConnectionError, ProtocolError, DataProcessingError }

    // For tests: how many are sent and not over, how many are not disposed of, and a platform's quirk.
    public static int InFlight, Undisposed;
    public static bool TellsStatusLate;

    readonly HttpWebRequest request;
    readonly UnityWebRequestAsyncOperation operation = new UnityWebRequestAsyncOperation();
    Dictionary<string, string> headers;
    long status;
    bool disposed;

    public UnityWebRequest(Uri uri, string method) {
      ServicePointManager.DefaultConnectionLimit = 64;
      request = WebRequest.CreateHttp(Player.OnMain(uri));
      request.Method = method;
      request.Proxy = null;
      Undisposed++;
    }

    public DownloadHandlerScript downloadHandler { get; set; }
    public UploadHandlerRaw uploadHandler { get; set; }
    public int redirectLimit { get; set; } = 32;
    public Result result { get; private set; }
    public string error { get; private set; }
    public bool isNetworkError => result == Result.ConnectionError;
    public long responseCode => Usable(TellsStatusLate && result == Result.InProgress ? 0 : status);

    public Dictionary<string, string> GetResponseHeaders() => responseCode > 0 ? headers : null;

    public void SetRequestHeader(string name, string value) {
      if (name == "Range") {
        long[] ends = value.Substring("bytes=".Length).Split('-').Select(long.Parse).ToArray();
        request.AddRange(ends[0], ends[1]);
      } else if (name == "User-Agent") {
        request.UserAgent = value;
      } else if (name == "Content-Type") {
        request.ContentType = value;
      } else {
        request.Headers[name] = value; // which refuses much the same names as Unity
      }
    }

    public UnityWebRequestAsyncOperation SendWebRequest() {
      request.AllowAutoRedirect = Usable(redirectLimit) > 0;
      InFlight++;
      new Thread(Fetch) { IsBackground = true }.Start();
      return operation;
    }

    public void Abort() => End(Usable(Result.ConnectionError), "Request aborted");

    public void Dispose() {
      Abort();
      disposed = true;
      Undisposed--;
    }

    T Usable<T>(T value) {
      if (disposed) throw new ObjectDisposedException(nameof(UnityWebRequest));
      return Player.OnMain(value);
    }

    void End(Result how, string why) {
      if (result != Result.InProgress) return;
      result = how;
      error = why;
      InFlight--;
      request.Abort();
      Player.Post(operation.Complete);
    }

    void Fetch() {
      try {
        using (HttpWebResponse response = Respond()) Receive(response);
      } catch (Exception failure) {
        bool refused = (failure as WebException)?.Status == WebExceptionStatus.ConnectFailure;
        string why = refused ? "Cannot connect to destination host" : "Failed to receive data";
        Player.Post(() => End(Result.ConnectionError, why));
      }
    }

    HttpWebResponse Respond() {
      if (uploadHandler != null) {
        using (Stream body = request.GetRequestStream()) body.Write(uploadHandler.data, 0, uploadHandler.data.Length);
      }
      try {
        return (HttpWebResponse)request.GetResponse();
      } catch (WebException failure) when (failure.Response != null) {
        return (HttpWebResponse)failure.Response;
      }
    }

    void Receive(HttpWebResponse response) {
      int code = (int)response.StatusCode;
      var received = response.Headers.AllKeys.ToDictionary(name => name, name => response.Headers[name]);
      Player.Post(() => {
        status = code;
        headers = received;
        if (code / 100 == 3) End(Result.ConnectionError, "Redirect limit exceeded");
      });
      Stream body = response.GetResponseStream();
      while (true) {
        var bytes = new byte[50000];
        int count = body.Read(bytes, 0, bytes.Length);
        if (count == 0) break;
        Player.Post(() => {
          if (result == Result.InProgress && !downloadHandler.Deliver(bytes, count)) Abort();
        });
      }
      Player.Post(() => End(code < 400 ? Result.Success : Result.ProtocolError, code < 400 ? null : $"HTTP {code}"));
    }
  }
}
