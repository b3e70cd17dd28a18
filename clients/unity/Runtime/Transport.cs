using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Net.Http;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>Requests to one server: credentials, refusals, and trying again.</summary>
    internal sealed class Transport : IDisposable
    {
        private static readonly Random Chance = new Random(Guid.NewGuid().GetHashCode());

        private readonly HttpClient http = new HttpClient(new HttpClientHandler { AllowAutoRedirect = false })
        {
            Timeout = System.Threading.Timeout.InfiniteTimeSpan,
        };

        private readonly CancellationTokenSource closing = new CancellationTokenSource();
        private readonly TimeSpan retryFor;

        public string Url { get; }
        public TimeSpan Timeout { get; }
        public Credentials Credentials { get; }
        public CancellationToken Closed => closing.Token;

        public Transport(string url, Credentials credentials, LiveOptions options)
        {
            if (!Uri.TryCreate(url, UriKind.Absolute, out var address) || !Regex.IsMatch(address.Scheme, "^https?$"))
            {
                throw new ArgumentException("The server's URL must start with http:// or https://.", nameof(url));
            }
            Url = address.AbsoluteUri.TrimEnd('/');
            Credentials = credentials;
            Timeout = options.Timeout;
            retryFor = options.RetryFor;
        }

        public void Dispose()
        {
            closing.Cancel();
            http.Dispose();
        }

        public static string BoardPath(string board, string route = "")
        {
            if (!Regex.IsMatch(board ?? "", @"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}\z"))
            {
                throw new LiveException("invalid", $"board is \"{board}\": expected 1 to 64 of A-Z a-z 0-9 _ . : -");
            }
            return $"/v1/boards/{board}{route}";
        }

        /// <summary>At least what the server asked, and random so that clients do not return together.</summary>
        public static TimeSpan Pause(int failures, LiveException error)
        {
            var ceiling = Math.Min(0.5 * Math.Pow(2, failures), 5);
            lock (Chance)
            {
                return (error?.RetryAfter ?? TimeSpan.Zero) + TimeSpan.FromSeconds(ceiling * (0.2 + 0.8 * Chance.NextDouble()));
            }
        }

        /// <summary>Makes a request that is safe to repeat.</summary>
        public Task<JObject> Call(string method, string path, JObject query = null, JToken body = null) =>
            Retrying(() => Once(method, path, query, body));

        public async Task<T> Retrying<T>(Func<Task<T>> attempt)
        {
            var clock = Stopwatch.StartNew();
            for (var failures = 0; ; failures++)
            {
                TimeSpan pause;
                try
                {
                    return await attempt().ConfigureAwait(false);
                }
                catch (LiveException error) when (error.RetryAfter != null)
                {
                    pause = Pause(failures, error);
                    if (clock.Elapsed + pause > retryFor) throw;
                }
                await Task.Delay(pause, Closed).ConfigureAwait(false);
            }
        }

        /// <summary>Sends a file, and reads the answer. It is safe to repeat.</summary>
        public Task<JObject> Upload(string path, JObject query, byte[] file) =>
            Retrying(() => WithToken(token => Exchange(token, "PUT", path, query, new ByteArrayContent(file), ReadJson)));

        public Task<byte[]> Download(string path, JObject query) =>
            Retrying(() => WithToken(token => Exchange(token, "GET", path, query, null, ReadFile)));

        public Task<JObject> Once(string method, string path, JObject query, JToken body) =>
            WithToken(token => Send(token, method, path, query, body));

        private async Task<T> WithToken<T>(Func<string, Task<T>> send)
        {
            var token = await Credentials.Current().ConfigureAwait(false);
            try
            {
                return await send(token).ConfigureAwait(false);
            }
            catch (LiveException error)
            {
                if (!Credentials.RenewsAfter(error, token)) throw;
            }
            return await send(await Credentials.Current().ConfigureAwait(false)).ConfigureAwait(false);
        }

        public Task<JObject> Send(string token, string method, string path, JObject query, JToken body)
        {
            var content = body == null ? null : new StringContent(ExactJson.Write(body), Encoding.UTF8, "application/json");
            return Exchange(token, method, path, query, content, ReadJson);
        }

        private async Task<T> Exchange<T>(
            string token, string method, string path, JObject query, HttpContent content, Func<HttpResponseMessage, byte[], T> read)
        {
            using (var patience = CancellationTokenSource.CreateLinkedTokenSource(Closed))
            using (var request = new HttpRequestMessage(new HttpMethod(method), Url + path + QueryText(query)))
            {
                // The feed's `wait` asks the server to stay silent for that many seconds.
                patience.CancelAfter(Timeout + TimeSpan.FromSeconds((double?)query?["wait"] ?? 0));
                request.Headers.ExpectContinue = false;
                if (!string.IsNullOrEmpty(token)) request.Headers.Add("Authorization", "Bearer " + token);
                request.Content = content;
                try
                {
                    using (var response = await http.SendAsync(request, patience.Token).ConfigureAwait(false))
                    {
                        return read(response, await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false));
                    }
                }
                catch (Exception error) when (!(error is LiveException))
                {
                    // Each runtime has exceptions of its own for a network that failed.
                    Closed.ThrowIfCancellationRequested();
                    throw Unreachable(error);
                }
            }
        }

        public LiveException Unreachable(Exception error) =>
            LiveException.Unavailable($"No answer from {Url}: {error.GetBaseException().Message}", error);

        private byte[] ReadFile(HttpResponseMessage response, byte[] bytes)
        {
            if (!response.IsSuccessStatusCode) ReadJson(response, bytes); // This throws the refusal.
            return bytes;
        }

        private JObject ReadJson(HttpResponseMessage response, byte[] bytes)
        {
            var status = (int)response.StatusCode;
            TimeSpan? retryAfter = null;
            if (status == 429 || status >= 500) retryAfter = response.Headers.RetryAfter?.Delta ?? TimeSpan.Zero;
            try
            {
                var answer = ExactJson.Parse(Encoding.UTF8.GetString(bytes));
                if (status < 300) return answer;
                if (answer["error"] is JObject error && error["code"]?.Type == JTokenType.String)
                {
                    throw new LiveException((string)error["code"], (string)error["message"], retryAfter, status);
                }
            }
            catch (JsonException)
            {
                // The answer is a proxy's, or the sign-in page of a public network.
            }
            var code = retryAfter == null ? "bad_answer" : "unavailable";
            throw new LiveException(code, $"{Url} answered HTTP {status}, but not as a live server does", retryAfter);
        }

        private static string QueryText(JObject query)
        {
            var fields = (query ?? new JObject()).WithoutNulls().Properties();
            var text = string.Join("&", fields.Select(field => $"{field.Name}={Uri.EscapeDataString(Text(field.Value))}"));
            return text == "" ? "" : "?" + text;
        }

        private static string Text(JToken value)
        {
            if (value is JArray list) return string.Join(",", list.Select(Text));
            if (value.Type == JTokenType.Boolean) return ExactJson.Write(value);
            return Convert.ToString(((JValue)value).Value, CultureInfo.InvariantCulture);
        }
    }
}
