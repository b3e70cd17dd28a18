using System;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>The token that a client sends: fixed, or renewed from a function before it expires.</summary>
    internal sealed class Credentials
    {
        /// <summary>The share of a token's life after which the next is fetched.</summary>
        private const double RenewAfter = 0.7;

        private readonly Func<Task<string>> source;
        private readonly TimeSpan timeout;
        private readonly SemaphoreSlim renewing = new SemaphoreSlim(1);
        private volatile string token;
        private volatile string refusedToken;
        private double renewAt;
        private volatile CancellationTokenSource playerChanged = new CancellationTokenSource();

        public Credentials(string token, Func<Task<string>> source, TimeSpan timeout)
        {
            this.token = token?.Trim();
            this.source = source;
            this.timeout = timeout;
        }

        /// <summary>The player of the latest token, known without the network; null before any token.</summary>
        public string KnownPlayer => token == null ? null : RequirePlayer(token);

        /// <summary>Is cancelled when the present player gives way to another.</summary>
        public CancellationToken PlayerChanged => playerChanged.Token;

        /// <summary>Held while the player changes, and by whoever needs the player to stay the same.</summary>
        public object PlayerLock { get; } = new object();

        private static double Now => DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() / 1000.0;

        public async Task<string> Current()
        {
            await renewing.WaitAsync().ConfigureAwait(false);
            try
            {
                while (true)
                {
                    var due = token == null || token == refusedToken || Now >= renewAt;
                    if (source != null && due) await Renew().ConfigureAwait(false);
                    // The token is gone again if the player has changed meanwhile.
                    var current = token;
                    if (current != null || source == null) return current;
                }
            }
            finally
            {
                renewing.Release();
            }
        }

        /// <summary>The source now stands for another player. The caller holds <see cref="PlayerLock"/>.</summary>
        public void ChangePlayer()
        {
            var former = playerChanged;
            token = null;
            playerChanged = new CancellationTokenSource();
            // Cancelling runs the views' code, which must not happen under the lock.
            Task.Run(() => former.Cancel());
        }

        /// <summary>Whether a new token can be had, and might cure this error.</summary>
        public bool RenewsAfter(LiveException error, string refused)
        {
            if (source == null || refused == null) return false;
            if (error.Code != "token_expired" && error.Code != "token_revoked" && error.Code != "unauthorized") return false;
            refusedToken = refused;
            return true;
        }

        /// <summary>The player that a token stands for, if it is a player's.</summary>
        public static string PlayerOf(string token)
        {
            var claims = Claims(token);
            return (string)claims["role"] == "player" ? (string)claims["sub"] : null;
        }

        public static string RequirePlayer(string token) =>
            PlayerOf(token) ?? throw new LiveException("invalid", "player is missing, and the token is not a player's");

        private async Task Renew()
        {
            try
            {
                var player = playerChanged;
                var fetching = source();
                if (await Task.WhenAny(fetching, Task.Delay(timeout)).ConfigureAwait(false) != fetching)
                {
                    throw new TimeoutException();
                }
                var fetched = (await fetching.ConfigureAwait(false)).Trim();
                lock (PlayerLock) token = player == playerChanged ? fetched : null;
            }
            catch (LiveException error)
            {
                // Without its status, so that nobody takes it for a refusal of the request that needed the token.
                throw new LiveException(error.Code, error.Message, error.RetryAfter, cause: error);
            }
            catch (Exception error)
            {
                throw LiveException.Unavailable($"No token could be had: {error.Message}", error);
            }
            refusedToken = null;
            var life = ((double?)Claims(token)["exp"] ?? 0) - Now;
            // A token that seems to have expired already means a wrong clock here. The server will say when.
            renewAt = life > 0 ? Now + life * RenewAfter : double.PositiveInfinity;
        }

        private static JObject Claims(string token)
        {
            var parts = (token ?? "").Split('.');
            if (parts.Length != 3) return new JObject();
            var base64 = parts[1].Replace('-', '+').Replace('_', '/').PadRight((parts[1].Length + 3) / 4 * 4, '=');
            try
            {
                return ExactJson.Parse(Encoding.UTF8.GetString(Convert.FromBase64String(base64)));
            }
            catch (Exception error) when (error is FormatException || error is JsonException)
            {
                return new JObject();
            }
        }
    }
}
