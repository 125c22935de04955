using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Shoal.Native;

namespace Shoal {
  /// <summary>The host's own HTTP. It follows no redirect, retries nothing, and needs no timeout.</summary>
  public interface IHttpTransport {
    /// <summary>Called by the pump, and must not block. An exception refuses the request.</summary>
    void Start(HttpExchange exchange);
  }

  /// <summary>
  /// A request. Answer it with Head, Write and End, in that order, from any thread. Once it is no longer
  /// wanted, or its engine is gone, they do nothing and give false.
  /// </summary>
  public sealed unsafe class HttpExchange {
    readonly Engine engine;
    readonly long id;
    readonly CancellationTokenSource cancellation = new CancellationTokenSource();

    internal HttpExchange(Engine engine, shoal_request* request) {
      this.engine = engine;
      id = request->id;
      Url = Values.Text(request->url);
      Headers = Values.List(request->headers, request->header_count).Select(SplitHeader).ToArray();
      if (request->body == IntPtr.Zero) return;
      Body = new byte[request->body_size];
      Marshal.Copy(request->body, Body, 0, Body.Length);
    }

    public string Url { get; }
    public IReadOnlyList<KeyValuePair<string, string>> Headers { get; }
    /// <summary>Null for a GET; else it is a POST.</summary>
    public byte[] Body { get; }
    /// <summary>Cancelled by the pump, or by the engine's Dispose, once it is no longer wanted.</summary>
    public CancellationToken Cancellation => cancellation.Token;

    public bool Head(int status, IEnumerable<KeyValuePair<string, string>> headers) {
      string lines = headers == null ? "" : string.Concat(headers.Select(h => $"{h.Key}: {h.Value}\n"));
      using (var arena = new Arena()) {
        return Answer(() => Api.shoal_http_head(engine.Handle, id, status, arena.Text(lines)));
      }
    }

    /// <summary>Passes on the next bytes of the body, decoded. They are copied before it returns.</summary>
    public bool Write(byte[] bytes, int count) {
      if (count < 0 || count > bytes.Length) throw new ArgumentOutOfRangeException(nameof(count));
      return Answer(() => {
        fixed (byte* first = bytes) return Api.shoal_http_body(engine.Handle, id, first, count);
      });
    }

    /// <summary>The reason is shown to the player.</summary>
    public void End(HttpEnd end, string reason = null) {
      engine.Exchanges.Remove(id);
      using (var arena = new Arena()) {
        Answer(() => {
          Api.shoal_http_end(engine.Handle, id, end, arena.Text(reason));
          return 0;
        });
      }
    }

    internal void Cancel() => cancellation.Cancel();

    static bool Answer(Func<int> call) {
      try {
        return call() != 0;
      } catch (ObjectDisposedException) {
        return false;
      }
    }

    static KeyValuePair<string, string> SplitHeader(string line) {
      int colon = line.IndexOf(':');
      return new KeyValuePair<string, string>(line.Substring(0, colon), line.Substring(colon + 1).Trim());
    }
  }

  // An engine's requests that have not ended. The library's threads start and cancel them.
  sealed unsafe class Exchanges {
    readonly ConcurrentDictionary<long, HttpExchange> open = new ConcurrentDictionary<long, HttpExchange>();
    readonly Engine engine;
    readonly IHttpTransport transport;

    public Exchanges(Engine engine, IHttpTransport transport) {
      this.engine = engine;
      this.transport = transport;
    }

    public void Start(shoal_request* request) {
      long id = request->id;
      open[id] = new HttpExchange(engine, request);
      engine.Post(() => Send(id));
    }

    public void Cancel(long id) => engine.Post(() => Remove(id)?.Cancel());

    public void CancelAll() {
      foreach (long id in open.Keys) Remove(id)?.Cancel();
    }

    public HttpExchange Remove(long id) {
      HttpExchange exchange;
      open.TryRemove(id, out exchange);
      return exchange;
    }

    void Send(long id) {
      HttpExchange exchange;
      if (!open.TryGetValue(id, out exchange)) return;
      try {
        transport.Start(exchange);
      } catch (Exception error) {
        exchange.End(HttpEnd.Refused, error.Message);
      }
    }
  }
}
