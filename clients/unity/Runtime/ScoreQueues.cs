using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Live
{
    /// <summary>A client's queues. A change of guest may have loaded one before the game opens it.</summary>
    internal sealed class ScoreQueues
    {
        private readonly Transport transport;

        // Its lock guards the field below it too.
        private readonly Dictionary<string, ScoreQueue> loaded = new Dictionary<string, ScoreQueue>();
        private readonly HashSet<ScoreQueue> opened = new HashSet<ScoreQueue>();

        public ScoreQueues(Transport transport)
        {
            this.transport = transport;
        }

        public ScoreQueue[] Loaded
        {
            get
            {
                lock (loaded) return loaded.Values.ToArray();
            }
        }

        public ScoreQueue Load(string file, Action<string, Outcome> onSettled = null)
        {
            var path = Path.GetFullPath(file);
            lock (loaded)
            {
                return loaded.TryGetValue(path, out var queue) ? queue : loaded[path] = new ScoreQueue(transport, path, onSettled);
            }
        }

        public ScoreQueue Open(string file, Action<string, Outcome> onSettled)
        {
            var caller = new CallersThread();
            Action<string, Outcome> tell = (board, outcome) => caller.Post(() =>
            {
                if (!transport.Closed.IsCancellationRequested) onSettled?.Invoke(board, outcome);
            });
            lock (loaded)
            {
                // A new queue starts to send at once, so it gets its listener as it is made.
                var queue = Load(file, tell);
                if (!opened.Add(queue)) throw new LiveException("conflict", $"{file} cannot be opened as a queue: it is open already");
                queue.OnSettled = tell;
                return queue;
            }
        }
    }
}
