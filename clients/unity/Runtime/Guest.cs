using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>The guest whose secret is in a file: signing in, giving way to another, and being erased.</summary>
    /// <remarks>
    /// The secret of a guest who is being erased waits in a second file until the server has confirmed the erasure.
    /// So nothing more is sent as that guest, and an erasure whose answer was lost is finished at the next sign-in.
    /// A third file lists the game's queues, so that a change of guest also finds those that are not open.
    /// </remarks>
    internal sealed class Guest
    {
        private readonly string file;
        private readonly Transport transport;
        private readonly ScoreQueues queues;
        private readonly SemaphoreSlim changing = new SemaphoreSlim(1);
        private readonly SemaphoreSlim erasing = new SemaphoreSlim(1);
        private readonly List<Task> submissions = new List<Task>();

        public Guest(string file, Transport transport, ScoreQueues queues)
        {
            this.file = file;
            this.transport = transport;
            this.queues = queues;
            Secret = SavedFile.Secret(file);
        }

        public string Secret { get; private set; }

        private string ErasingFile => file + ".erasing";
        private string QueuesFile => file + ".queues";
        private string Folder => Path.GetDirectoryName(Path.GetFullPath(file)) + Path.DirectorySeparatorChar;
        private string[] NotedQueues => File.Exists(QueuesFile) ? File.ReadAllLines(QueuesFile) : new string[0];

        /// <summary>A path within the guest's folder is saved from there, since iOS moves that folder at an update.</summary>
        public void NoteQueue(string queueFile)
        {
            var path = Path.GetFullPath(queueFile);
            if (path.StartsWith(Folder, StringComparison.Ordinal)) path = path.Substring(Folder.Length);
            lock (transport.Credentials.PlayerLock)
            {
                if (!NotedQueues.Contains(path)) SavedFile.Write(QueuesFile, string.Join("\n", NotedQueues.Concat(new[] { path })));
            }
        }

        public async Task<string> Token()
        {
            var guest = await SignIn(Secret).ConfigureAwait(false);
            // An erasure that cannot be finished yet must not keep the new guest out.
            await Task.WhenAny(FinishErasing()).ConfigureAwait(false);
            return (string)guest["token"];
        }

        /// <summary>Keeps this guest from being replaced while a submission of theirs is under way.</summary>
        public void StayUntil(Task submission)
        {
            lock (transport.Credentials.PlayerLock)
            {
                submissions.RemoveAll(earlier => earlier.IsCompleted);
                submissions.Add(submission);
            }
        }

        public async Task<string> Recover(string code)
        {
            var secret = RecoveryCodes.SecretIn(code);
            var recovered = await transport.Retrying(() => SignIn(secret)).ConfigureAwait(false);
            await Change((queue, _) => transport.Retrying(queue.SendOwn), () => SavedFile.Write(file, secret))
                .ConfigureAwait(false);
            return (string)recovered["player"];
        }

        public async Task Erase()
        {
            await Change((queue, player) => queue.Discard(player), () =>
            {
                // Another program may have changed the file. The guest to erase is the one who plays here.
                SavedFile.Write(file, Secret);
                File.Move(file, ErasingFile);
            }).ConfigureAwait(false);
            await transport.Retrying(FinishErasing).ConfigureAwait(false);
        }

        /// <summary>Replaces the guest at a moment when no score of theirs waits or is on its way.</summary>
        private async Task Change(Func<ScoreQueue, string, Task> clear, Action replaceFile)
        {
            await changing.WaitAsync(transport.Closed).ConfigureAwait(false);
            try
            {
                await transport.Retrying(FinishErasing).ConfigureAwait(false);
                var player = Credentials.PlayerOf(await transport.Retrying(transport.Credentials.Current).ConfigureAwait(false));
                foreach (var path in NotedQueues.Select(noted => Path.Combine(Folder, noted)).Where(File.Exists)) queues.Load(path);
                while (true)
                {
                    foreach (var queue in queues.Loaded) await clear(queue, player).ConfigureAwait(false);
                    Task submitted;
                    lock (transport.Credentials.PlayerLock)
                    {
                        submitted = Task.WhenAll(submissions);
                        if (submitted.IsCompleted && !queues.Loaded.Any(queue => queue.Holds(player)))
                        {
                            replaceFile();
                            Secret = SavedFile.Secret(file);
                            transport.Credentials.ChangePlayer();
                            return;
                        }
                    }
                    await Task.WhenAny(submitted).ConfigureAwait(false);
                }
            }
            finally
            {
                changing.Release();
            }
        }

        /// <summary>True if there was an erasure to finish.</summary>
        private async Task<bool> FinishErasing()
        {
            await erasing.WaitAsync(transport.Closed).ConfigureAwait(false);
            try
            {
                if (!File.Exists(ErasingFile)) return false;
                var guest = await SignIn(SavedFile.Secret(ErasingFile)).ConfigureAwait(false);
                var query = new JObject { ["player"] = guest["player"] };
                await transport.Send((string)guest["token"], "DELETE", "/v1/players", query, null).ConfigureAwait(false);
                File.Delete(ErasingFile);
                return true;
            }
            finally
            {
                erasing.Release();
            }
        }

        private Task<JObject> SignIn(string secret) =>
            transport.Send(null, "POST", "/v1/guests", null, new JObject { ["secret"] = secret });
    }
}
