using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using UnityEngine.Networking;

namespace Shoal.Unity {
  /// <summary>
  /// Fetches through UnityWebRequest, and so with the platform's proxies and certificates. Bodies stream to
  /// the library. It needs an engine from <see cref="UnityHost"/>, disposed of on the main thread.
  /// </summary>
  public sealed class UnityWebRequestTransport : IHttpTransport {
    // Unity hands over at most one buffer of each request at a time.
    const int BufferSize = 256 << 10;

    readonly Stack<byte[]> spareBuffers = new Stack<byte[]>();

    /// <summary>Sees each request before it is sent, to set a certificateHandler, say.</summary>
    public Action<UnityWebRequest> Prepare { get; set; }

    public void Start(HttpExchange exchange) {
      byte[] buffer = spareBuffers.Count > 0 ? spareBuffers.Pop() : new byte[BufferSize];
      var request = new UnityWebRequest(new Uri(exchange.Url), exchange.Body == null ? "GET" : "POST");
      try {
        var receiver = new Receiver(exchange, request, buffer);
        request.downloadHandler = receiver;
        if (exchange.Body?.Length > 0) request.uploadHandler = new UploadHandlerRaw(exchange.Body);
        request.redirectLimit = 0; // Shoal follows them, and keeps tokens from other servers
        foreach (KeyValuePair<string, string> header in exchange.Headers) {
          request.SetRequestHeader(header.Key, header.Value);
        }
        Prepare?.Invoke(request);
        UnityWebRequestAsyncOperation sending = request.SendWebRequest();
        CancellationTokenRegistration abort = exchange.Cancellation.Register(request.Abort);
        sending.completed += operation => {
          abort.Dispose();
          receiver.End();
          request.Dispose();
          spareBuffers.Push(buffer);
        };
      } catch {
        request.Dispose();
        throw;
      }
    }

    sealed class Receiver : DownloadHandlerScript {
      // No reply that Shoal asks for is longer.
      const int MostEarlyBytes = 16 << 20;

      readonly HttpExchange exchange;
      readonly UnityWebRequest request;
      // Unity does not promise the status before the end. Until it is known, the body waits here.
      MemoryStream early = new MemoryStream();

      public Receiver(HttpExchange exchange, UnityWebRequest request, byte[] buffer) : base(buffer) {
        this.exchange = exchange;
        this.request = request;
      }

      protected override bool ReceiveData(byte[] bytes, int count) {
        if (request.responseCode > 0) return PassHead() && exchange.Write(bytes, count);
        early.Write(bytes, 0, count);
        return early.Length <= MostEarlyBytes;
      }

      public void End() {
        long status = request.responseCode;
        if (status > 0) PassHead();
#if UNITY_2020_2_OR_NEWER
        bool broke = request.result == UnityWebRequest.Result.ConnectionError ||
                     request.result == UnityWebRequest.Result.DataProcessingError;
#else
        bool broke = request.isNetworkError;
#endif
        // To Unity, a redirect that it may not follow is an error.
        if (!broke || status / 100 == 3) exchange.End(HttpEnd.Complete);
        else exchange.End(Classify(request.error ?? ""), request.error);
      }

      bool PassHead() {
        if (early == null) return true;
        MemoryStream held = early;
        early = null;
        return exchange.Head((int)request.responseCode, request.GetResponseHeaders()) &&
               (held.Length == 0 || exchange.Write(held.GetBuffer(), (int)held.Length));
      }

      // Unity tells the cause only in words. Those that are unknown here are tried again.
      static HttpEnd Classify(string error) {
        if (error.Contains("Cannot resolve") || error.Contains("Cannot connect")) return HttpEnd.Unreachable;
        return error.Contains("certificate") ? HttpEnd.Refused : HttpEnd.Broken;
      }
    }
  }
}
