// A host's own HTTP, as plain as can be: a connection and a thread for each GET.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;
using Shoal;

sealed class SocketTransport : IHttpTransport {
  public void Start(HttpExchange exchange) => new Thread(() => Answer(exchange)) { IsBackground = true }.Start();

  static void Answer(HttpExchange exchange) {
    byte[] reply = Fetch(exchange);
    int headSize = Encoding.ASCII.GetString(reply).IndexOf("\r\n\r\n", StringComparison.Ordinal);
    string[] lines = Encoding.ASCII.GetString(reply, 0, headSize).Replace("\r", "").Split('\n');
    exchange.Head(int.Parse(lines[0].Split(' ')[1]), lines.Skip(1).Select(SplitHeader));
    var body = new byte[reply.Length - headSize - 4];
    Array.Copy(reply, headSize + 4, body, 0, body.Length);
    exchange.Write(body, body.Length);
    exchange.End(HttpEnd.Complete);
  }

  static byte[] Fetch(HttpExchange exchange) {
    var url = new Uri(exchange.Url);
    string headers = string.Concat(exchange.Headers.Select(header => $"{header.Key}: {header.Value}\r\n"));
    using (var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp)) {
      socket.Connect(IPAddress.Parse(url.Host), url.Port);
      socket.Send(Encoding.ASCII.GetBytes($"GET {url.PathAndQuery} HTTP/1.0\r\n{headers}\r\n"));
      var reply = new MemoryStream();
      new NetworkStream(socket).CopyTo(reply);
      return reply.ToArray();
    }
  }

  static KeyValuePair<string, string> SplitHeader(string line) {
    string[] parts = line.Split(new[] { ':' }, 2);
    return new KeyValuePair<string, string>(parts[0], parts[1].Trim());
  }
}
