using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>Scores that wait in a file until the server has answered for them.</summary>
    /// <remarks>
    /// The server ignores a `sequence` that is not above the last one from the same `source`. That makes a
    /// repeat harmless at any later time, provided that scores leave in order, one at a time.
    /// </remarks>
    public sealed class ScoreQueue
    {
        private const int MostQueued = 10000;

        private readonly Transport transport;
        private readonly string path;
        private readonly SemaphoreSlim sending = new SemaphoreSlim(1);
        private readonly SemaphoreSlim added = new SemaphoreSlim(0);

        // The lock on `awaited` guards the fields below it and the file too.
        private readonly Dictionary<long, TaskCompletionSource<Outcome>> awaited =
            new Dictionary<long, TaskCompletionSource<Outcome>>();

        private readonly string source = Guid.NewGuid().ToString("N");
        private long sequence;
        private List<JObject> items = new List<JObject>();

        internal ScoreQueue(Transport transport, string path, Action<string, Outcome> onSettled)
        {
            this.transport = transport;
            this.path = path;
            OnSettled = onSettled;
            IDisposable fileLock = null;
            try
            {
                fileLock = SavedFile.Lock(path);
                if (File.Exists(path))
                {
                    var saved = ExactJson.Parse(File.ReadAllText(path));
                    if (!(saved["items"] is JArray waiting)) throw new IOException("it holds something else");
                    source = (string)saved["source"];
                    sequence = (long)saved["sequence"];
                    items = waiting.Cast<JObject>().ToList();
                }
            }
            catch (Exception error) when (error is IOException || error is JsonException)
            {
                fileLock?.Dispose();
                throw new LiveException("conflict", $"{path} cannot be opened as a queue: {error.Message}", cause: error);
            }
            transport.Closed.Register(() =>
            {
                lock (awaited)
                {
                    foreach (var outcome in awaited.Values) outcome.TrySetCanceled();
                    fileLock.Dispose();
                }
            });
            Task.Run(KeepSending);
        }

        internal Action<string, Outcome> OnSettled { get; set; }

        public int Count
        {
            get
            {
                lock (awaited) return items.Count;
            }
        }

        /// <summary>Saves a score, which is on disk when this returns. The task gives its outcome, however late.</summary>
        public Task<Outcome> Add(string board, Submission submission)
        {
            Transport.BoardPath(board);
            var item = submission.ToJson();
            item["board"] = board;
            var outcome = new TaskCompletionSource<Outcome>(TaskCreationOptions.RunContinuationsAsynchronously);
            lock (transport.Credentials.PlayerLock)
            lock (awaited)
            {
                item["player"] = submission.Player ?? transport.Credentials.KnownPlayer;
                if (items.Count >= MostQueued)
                {
                    throw new LiveException("too_large", $"The queue is full: it holds {MostQueued} scores");
                }
                // Following the clock keeps the sequence rising even if an older copy of the file is restored.
                item["sequence"] = sequence = Math.Max(sequence + 1, DateTimeOffset.UtcNow.ToUnixTimeMilliseconds());
                item["source"] = source;
                Save(items.Concat(new[] { item }));
                awaited[sequence] = outcome;
            }
            added.Release();
            return outcome.Task;
        }

        /// <summary>Sends what waits now. Throws whatever stands in the way, and the scores stay.</summary>
        public async Task FlushAsync()
        {
            if (await SendOwn().ConfigureAwait(false)) return;
            throw new LiveException("unauthorized", "The queue waits for its player's token");
        }

        /// <summary>Sends the scores that the present token can send. True if those were all.</summary>
        internal async Task<bool> SendOwn()
        {
            await sending.WaitAsync(transport.Closed).ConfigureAwait(false);
            try
            {
                while (Count > 0)
                {
                    var item = First(Credentials.PlayerOf(await transport.Credentials.Current().ConfigureAwait(false)));
                    if (item == null) return false;
                    Settle(new[] { item }, await Send(item).ConfigureAwait(false));
                }
                return true;
            }
            finally
            {
                sending.Release();
            }
        }

        internal bool Holds(string player) => First(player) != null;

        /// <summary>Rejects every score of a guest who is being erased, once none is on its way.</summary>
        internal async Task Discard(string guest)
        {
            await sending.WaitAsync(transport.Closed).ConfigureAwait(false);
            try
            {
                JObject[] theirs;
                lock (awaited) theirs = items.Where(item => (Owner(item) ?? guest) == guest).ToArray();
                Settle(theirs, Rejected(guest, "guest_changed", "The guest who made this score has left the device"));
            }
            finally
            {
                sending.Release();
            }
        }

        private async Task KeepSending()
        {
            for (var failures = 0; !transport.Closed.IsCancellationRequested; )
            {
                try
                {
                    await FlushAsync();
                    failures = 0;
                    await added.WaitAsync(transport.Closed);
                }
                catch (Exception error)
                {
                    await Task.WhenAny(Task.Delay(Transport.Pause(failures++, error as LiveException), transport.Closed));
                }
            }
        }

        /// <summary>The oldest score that a token of this player, or with null a trusted one, can send, if any.</summary>
        private JObject First(string player)
        {
            lock (awaited)
            {
                // Scores that were made before any sign-in go to this player, for good.
                if (player != null && items.Any(item => Owner(item) == null))
                {
                    Save(items.Select(item => Owner(item) == null ? OwnedBy(player, item) : item));
                }
                // A player's token cannot send another player's scores. Those wait for their owner's.
                return items.FirstOrDefault(item => player == null ? Owner(item) != null : Owner(item) == player);
            }
        }

        private async Task<Outcome> Send(JObject item)
        {
            try
            {
                var route = Transport.BoardPath((string)item["board"], "/scores");
                var answer = await transport.Once("POST", route, null, item).ConfigureAwait(false);
                if (answer["player"] != null) return new Outcome(answer);
                throw new LiveException("bad_answer", "Something other than a live server answered");
            }
            catch (LiveException error) when (IsDefinite(error))
            {
                return Rejected(Owner(item), error.Code, error.Message);
            }
        }

        private static Outcome Rejected(string player, string code, string message) =>
            new Outcome(new JObject { ["status"] = "rejected", ["player"] = player, ["code"] = code, ["message"] = message });

        private void Settle(JObject[] leaving, Outcome outcome)
        {
            lock (awaited) Save(items.Except(leaving));
            foreach (var item in leaving)
            {
                lock (awaited)
                {
                    if (awaited.TryGetValue((long)item["sequence"], out var waiting)) waiting.TrySetResult(outcome);
                    awaited.Remove((long)item["sequence"]);
                }
                OnSettled?.Invoke((string)item["board"], outcome);
            }
        }

        /// <summary>Memory changes only once the file has, so that a full disk leaves the two alike.</summary>
        private void Save(IEnumerable<JObject> waiting)
        {
            transport.Closed.ThrowIfCancellationRequested();
            var next = waiting.ToList();
            var saved = new JObject { ["source"] = source, ["sequence"] = sequence, ["items"] = new JArray(next) };
            SavedFile.Write(path, ExactJson.Write(saved));
            items = next;
        }

        private static string Owner(JObject item) => (string)item["player"];

        private static JObject OwnedBy(string player, JObject item)
        {
            var owned = (JObject)item.DeepClone();
            owned["player"] = player;
            return owned;
        }

        /// <summary>Whether the server has refused the score itself, so that sending it again would not help.</summary>
        private static bool IsDefinite(LiveException error) =>
            new[] { 403, 409, 413, 422 }.Contains(error.Status) || (error.Status == 404 && error.Code == "unknown_board");
    }
}
