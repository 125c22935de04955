using System;
using Shoal.Native;

namespace Shoal {
  /// <summary>Its message is one line that names the cause and the next step.</summary>
  public sealed class ShoalException : Exception {
    public ShoalException(ErrorCode code, string message) : base(message) { Code = code; }

    public ErrorCode Code { get; }

    /// <summary>A few fixed words for the code.</summary>
    public string CodeText => Values.Text(Api.shoal_code_text(Code));
  }
}
