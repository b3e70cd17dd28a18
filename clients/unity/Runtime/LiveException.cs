using System;

namespace Live
{
    /// <summary>A request that was not carried out or, with the code "unavailable", whose fate is unknown.</summary>
    public sealed class LiveException : Exception
    {
        /// <summary>The API's code, or "bad_answer" for an answer that is not a live server's.</summary>
        public string Code { get; }

        /// <summary>How long to wait if trying again can help, and null if it cannot.</summary>
        public TimeSpan? RetryAfter { get; }

        /// <summary>The HTTP status with which the server itself refused this very request, or 0.</summary>
        public int Status { get; }

        public LiveException(
            string code, string message, TimeSpan? retryAfter = null, int status = 0, Exception cause = null)
            : base(message, cause)
        {
            Code = code;
            RetryAfter = retryAfter;
            Status = status;
        }

        internal static LiveException Unavailable(string message, Exception cause = null) =>
            new LiveException("unavailable", message, TimeSpan.Zero, cause: cause);
    }
}
