using System;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>Follows a view over a socket of its own, and subscribes again whenever that is lost.</summary>
    internal sealed class Watch : IDisposable
    {
        private readonly Transport transport;
        private readonly JObject subscription;
        private readonly Action<View> onChange;
        private readonly Action<LiveException> onError;
        private readonly CallersThread caller = new CallersThread();
        private readonly CancellationTokenSource stopping = new CancellationTokenSource();
        private readonly ViewState state = new ViewState();
        private View undelivered;
        private bool connected;
        private int failures;

        public Watch(Transport transport, JObject subscription, Action<View> onChange, Action<LiveException> onError)
        {
            this.transport = transport;
            this.subscription = subscription;
            this.onChange = onChange;
            this.onError = onError;
            Task.Run(async () =>
            {
                using (transport.Closed.Register(Dispose)) await Follow();
            });
        }

        private bool Stopped => stopping.IsCancellationRequested || transport.Closed.IsCancellationRequested;

        public void Dispose() => stopping.Cancel();

        private async Task Follow()
        {
            while (!Stopped)
            {
                string token = null;
                LiveException error;
                var playerChanged = transport.Credentials.PlayerChanged;
                try
                {
                    token = await transport.Credentials.Current();
                    error = await Listen(token, playerChanged);
                }
                catch (Exception failure)
                {
                    error = failure as LiveException ?? transport.Unreachable(failure);
                }
                if (playerChanged.IsCancellationRequested) continue;
                // A token that runs out is routine, and the game need not hear of it.
                if (transport.Credentials.RenewsAfter(error, token) && failures++ == 0) continue;
                if (connected) Show(false);
                caller.Post(() =>
                {
                    if (!Stopped) onError?.Invoke(error);
                });
                if (error.Code == "invalid" || error.Code == "too_large") return;
                await Task.WhenAny(Task.Delay(Transport.Pause(failures++, error), stopping.Token));
            }
        }

        /// <summary>Shows one socket's messages until the server ends the view, and returns its reason.</summary>
        private async Task<LiveException> Listen(string token, CancellationToken playerChanged)
        {
            using (var socket = new ClientWebSocket())
            using (var lost = CancellationTokenSource.CreateLinkedTokenSource(stopping.Token, playerChanged))
            using (lost.Token.Register(socket.Abort))
            {
                lost.CancelAfter(transport.Timeout);
                await socket.ConnectAsync(new Uri("ws" + transport.Url.Substring("http".Length) + "/v1/ws"), lost.Token);
                if (token != null) await Send(socket, new JObject { ["op"] = "auth", ["token"] = token }, lost.Token);
                var request = (JObject)subscription.DeepClone();
                request["op"] = "subscribe";
                if ((string)request["view"] == "around" && request["player"] == null)
                {
                    request["player"] = Credentials.PlayerOf(token);
                }
                await Send(socket, request, lost.Token);
                var buffer = new byte[16384];
                while (true)
                {
                    lost.CancelAfter(transport.Timeout);
                    var receiving = Receive(socket, buffer, lost.Token);
                    await PingIfSilent(socket, receiving, lost.Token);
                    var message = await receiving;
                    if ((string)message["type"] == "error")
                    {
                        var seconds = (double?)message["retry_after"];
                        var retryAfter = seconds == null ? (TimeSpan?)null : TimeSpan.FromSeconds(seconds.Value);
                        return new LiveException((string)message["code"], (string)message["message"], retryAfter);
                    }
                    if (!state.Receive(message)) continue;
                    failures = 0;
                    Show(true);
                }
            }
        }

        /// <summary>A quiet board and a dead connection look alike, until the server is asked.</summary>
        private async Task PingIfSilent(WebSocket socket, Task receiving, CancellationToken lost)
        {
            using (var heard = new CancellationTokenSource())
            {
                var silence = Task.Delay(TimeSpan.FromTicks(transport.Timeout.Ticks / 2), heard.Token);
                if (await Task.WhenAny(receiving, silence) == silence) await Send(socket, new JObject { ["op"] = "ping" }, lost);
                heard.Cancel();
            }
        }

        /// <summary>A game that is paused, or slower than the board, skips to the newest view.</summary>
        private void Show(bool isConnected)
        {
            connected = isConnected;
            if (Interlocked.Exchange(ref undelivered, state.ToView(connected)) != null) return;
            caller.Post(() =>
            {
                var view = Interlocked.Exchange(ref undelivered, null);
                if (!Stopped) onChange(view);
            });
        }

        private static Task Send(WebSocket socket, JObject message, CancellationToken lost)
        {
            var bytes = new ArraySegment<byte>(Encoding.UTF8.GetBytes(ExactJson.Write(message)));
            return socket.SendAsync(bytes, WebSocketMessageType.Text, true, lost);
        }

        private static async Task<JObject> Receive(WebSocket socket, byte[] buffer, CancellationToken lost)
        {
            using (var message = new MemoryStream())
            {
                WebSocketReceiveResult part;
                do
                {
                    part = await socket.ReceiveAsync(new ArraySegment<byte>(buffer), lost);
                    if (part.MessageType == WebSocketMessageType.Close)
                    {
                        throw new IOException($"the socket closed with code {(int?)part.CloseStatus}");
                    }
                    message.Write(buffer, 0, part.Count);
                } while (!part.EndOfMessage);
                return ExactJson.Parse(Encoding.UTF8.GetString(message.ToArray()));
            }
        }
    }
}
