using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Shoal.Native;

namespace Shoal {
  /// <summary>A request that is about to be sent. It counts only during the call of Sign.</summary>
  public sealed class Signing {
    internal readonly List<string> Added = new List<string>();

    internal Signing(string url, IReadOnlyList<string> headers, bool rejected) {
      Url = url;
      Headers = headers;
      Rejected = rejected;
    }

    /// <summary>May be replaced.</summary>
    public string Url { get; set; }
    /// <summary>The "Name: value" lines that it has so far.</summary>
    public IReadOnlyList<string> Headers { get; }
    /// <summary>The server refused the last signature, so a token is due for renewal.</summary>
    public bool Rejected { get; }

    /// <summary>A malformed one fails the job.</summary>
    public void AddHeader(string line) => Added.Add(line);
  }

  // A game's FetchHeaders and Sign, behind the library's one hook.
  sealed class Signer {
    readonly object gate = new object();
    readonly Engine engine;
    readonly Func<Task<IEnumerable<string>>> fetchHeaders;
    readonly Func<Signing, bool> sign;
    TaskCompletionSource<string[]> headers;
    bool headersWereSent;

    public Signer(Engine engine, GameOptions options) {
      this.engine = engine;
      fetchHeaders = options.FetchHeaders;
      sign = options.Sign;
    }

    public unsafe ErrorCode Sign(shoal_request* request, bool rejected, IntPtr native) {
      try {
        string url = Values.Text(request->url);
        var signing = new Signing(url, Values.List(request->headers, request->header_count), rejected);
        if (fetchHeaders != null && !AddFetched(signing)) return ErrorCode.Pending;
        if (sign != null && !sign(signing)) return ErrorCode.Pending;
        using (var arena = new Arena()) {
          if (signing.Url != url) Api.shoal_signing_set_url(native, arena.Text(signing.Url ?? ""));
          foreach (string line in signing.Added) Api.shoal_signing_add_header(native, arena.Text(line ?? ""));
        }
        return ErrorCode.Ok;
      } catch (Exception error) {
        engine.Warn("Sign or FetchHeaders", error);
        return ErrorCode.Unavailable;
      }
    }

    // False while they are on their way.
    bool AddFetched(Signing signing) {
      lock (gate) {
        if (headers == null || (signing.Rejected && headersWereSent)) {
          TaskCompletionSource<string[]> next = headers = new TaskCompletionSource<string[]>();
          headersWereSent = false;
          engine.Post(() => Fetch(next));
        }
        Task<string[]> fetch = headers.Task;
        if (!fetch.IsCompleted) return false;
        if (fetch.IsFaulted) headers = null; // so that the next job tries again
        signing.Added.AddRange(fetch.GetAwaiter().GetResult());
        headersWereSent = true;
        return true;
      }
    }

    async void Fetch(TaskCompletionSource<string[]> result) {
      try {
        result.SetResult((await fetchHeaders()).ToArray());
      } catch (Exception error) {
        result.SetException(error);
      }
    }
  }
}
