using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>
    /// Talks to one live server. Callbacks run on the thread that handed them over. Whatever is not carried
    /// out throws <see cref="LiveException"/>.
    /// </summary>
    public sealed partial class LiveClient : IDisposable
    {
        private readonly Transport transport;
        private readonly ScoreQueues queues;
        private readonly Guest guest;

        public LiveClient(string url, LiveOptions options = null)
        {
            options = options ?? new LiveOptions();
            if (new object[] { options.Token, options.TokenSource, options.GuestFile }.Count(set => set != null) > 1)
            {
                throw new ArgumentException("Set only one of Token, TokenSource and GuestFile.", nameof(options));
            }
            Func<Task<string>> source = null;
            if (options.GuestFile != null)
            {
                source = () => guest.Token();
            }
            else if (options.TokenSource is Func<Task<string>> theirs)
            {
                var caller = new CallersThread();
                source = () => caller.Run(theirs);
            }
            transport = new Transport(url, new Credentials(options.Token, source, options.Timeout), options);
            queues = new ScoreQueues(transport);
            if (options.GuestFile != null) guest = new Guest(options.GuestFile, transport, queues);
        }

        private Guest RequiredGuest => guest ?? throw new InvalidOperationException("This needs a client with GuestFile.");

        /// <summary>Ends every request, view and queue. What a queue holds is sent when it is next opened.</summary>
        public void Dispose() => transport.Dispose();

        /// <summary>The id of the player that the token stands for, if it is a player's. A guest signs in for this.</summary>
        public async Task<string> PlayerAsync() =>
            Credentials.PlayerOf(await transport.Retrying(transport.Credentials.Current).ConfigureAwait(false));

        /// <summary>The code with which any client can sign in as this guest.</summary>
        public string RecoveryCode => RecoveryCodes.Of(RequiredGuest.Secret);

        /// <summary>Becomes the guest with this code, and gives their id. The former guest's queued scores are sent first.</summary>
        public Task<string> RecoverAsync(string code) => RequiredGuest.Recover(code);

        /// <summary>Erases the guest from the server and from the game's queues, and goes on as a new one.</summary>
        public Task EraseGuestAsync() => RequiredGuest.Erase();

        /// <summary>Sends a score now. It gets an id, so sending it again after a failure counts it once.</summary>
        public Task<Outcome> SubmitAsync(string board, Submission submission)
        {
            var submitting = Submit(board, submission);
            guest?.StayUntil(submitting);
            return submitting;
        }

        private async Task<Outcome> Submit(string board, Submission submission)
        {
            var body = submission.ToJson();
            if (string.IsNullOrEmpty(submission.Id)) body["id"] = Guid.NewGuid().ToString("N");
            body["player"] = await PlayerOr(submission.Player).ConfigureAwait(false);
            var path = Transport.BoardPath(board, "/scores");
            return new Outcome(await transport.Call("POST", path, body: body).ConfigureAwait(false));
        }

        /// <summary>
        /// Opens the queue saved in this file, which starts to send what an earlier run left in it.
        /// `onSettled` gets the board and the outcome of each score that leaves it.
        /// </summary>
        public ScoreQueue OpenQueue(string file, Action<string, Outcome> onSettled = null)
        {
            var queue = queues.Open(file, onSettled);
            guest?.NoteQueue(file);
            return queue;
        }

        /// <summary>Calls `onChange` with the view now and after each change, until the result is disposed.</summary>
        public IDisposable Watch(
            string board, ViewOf view, Action<View> onChange, Action<LiveException> onError = null, Scope scope = null)
        {
            var subscription = (JObject)view.Fields.DeepClone();
            subscription["board"] = board;
            return new Watch(transport, Scope.AddTo(subscription, scope), onChange, onError);
        }

        /// <summary>Gives the submission that had this outcome its file. True if the board keeps it.</summary>
        public async Task<bool> UploadReplayAsync(string board, Outcome outcome, byte[] replay)
        {
            if (outcome.Json["replay_key"] == null) return false;
            var query = new JObject { ["player"] = outcome.Json["player"], ["key"] = outcome.Json["replay_key"] };
            return (bool)(await transport.Upload(Transport.BoardPath(board, "/replay"), query, replay).ConfigureAwait(false))["kept"];
        }

        /// <summary>Names the player on every board, those that they have yet to play too.</summary>
        public async Task RenameAsync(string name, string player = null)
        {
            var body = new JObject { ["name"] = name };
            body["player"] = await PlayerOr(player).ConfigureAwait(false);
            await transport.Call("PUT", "/v1/players", body: body).ConfigureAwait(false);
        }

        /// <summary>Gives the player the groups in which their later submissions count.</summary>
        public async Task SetGroupsAsync(string board, IEnumerable<string> groups, string player = null)
        {
            var member = new JObject { ["groups"] = new JArray(groups) };
            member["player"] = await PlayerOr(player).ConfigureAwait(false);
            var path = Transport.BoardPath(board, "/members");
            await transport.Call("PUT", path, body: new JArray { member }).ConfigureAwait(false);
        }

        /// <summary>Calls any other route. Only a GET is tried again.</summary>
        public Task<JObject> RequestAsync(string method, string path, JObject query = null, JToken body = null) =>
            method == "GET" ? transport.Call(method, path, query) : transport.Once(method, path, query, body);

        private async Task<string> PlayerOr(string named) =>
            named ?? Credentials.RequirePlayer(await transport.Retrying(transport.Credentials.Current).ConfigureAwait(false));
    }
}
