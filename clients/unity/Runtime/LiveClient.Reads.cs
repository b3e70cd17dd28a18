using System.Collections;
using System.Collections.Generic;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Live
{
    // The half of the client that only reads. Without `player`, a read is about the token's player.
    public sealed partial class LiveClient
    {
        public Task<Page> TopAsync(
            string board, int limit = 100, long? start = null, string after = null, Scope scope = null) =>
            AsPage(Get(board, "/top", new JObject { ["limit"] = limit, ["start"] = start, ["after"] = after }, scope));

        /// <summary>Null if the player has no score.</summary>
        public async Task<Entry> RankAsync(string board, string player = null, Scope scope = null)
        {
            try
            {
                return new Entry(await GetFor(player, board, "/rank", new JObject(), scope).ConfigureAwait(false));
            }
            catch (LiveException error) when (error.Code == "unranked")
            {
                return null;
            }
        }

        /// <summary>Where a new player with this score would stand.</summary>
        public async Task<Entry> RankOfScoreAsync(
            string board, decimal score, IEnumerable subscores = null, Scope scope = null)
        {
            var query = new JObject { ["score"] = score, ["subscores"] = ExactJson.ListOrNull(subscores) };
            return new Entry(await Get(board, "/rank", query, scope).ConfigureAwait(false));
        }

        public Task<Page> AroundAsync(string board, int radius = 5, string player = null, Scope scope = null) =>
            AsPage(GetFor(player, board, "/around", new JObject { ["radius"] = radius }, scope));

        public Task<Page> FriendsAsync(string board, IEnumerable<string> players, Scope scope = null)
        {
            var body = new JObject { ["players"] = new JArray(players) };
            return AsPage(transport.Call("POST", Transport.BoardPath(board, "/friends"), Scope.AddTo(new JObject(), scope), body));
        }

        public Task<Page> SearchAsync(string board, string text, int limit = 20, long? start = null, Scope scope = null) =>
            AsPage(Get(board, "/search", new JObject { ["q"] = text, ["limit"] = limit, ["start"] = start }, scope));

        /// <summary>One player on all their boards, or on those given by name or by a prefix that ends in `*`.</summary>
        public async Task<IReadOnlyDictionary<string, Entry>> StandingsAsync(
            IEnumerable<string> boards = null, string player = null, Scope scope = null)
        {
            var query = Scope.AddTo(new JObject { ["boards"] = ExactJson.ListOrNull(boards) }, scope);
            query["player"] = await PlayerOr(player).ConfigureAwait(false);
            var found = new Dictionary<string, Entry>();
            do
            {
                var page = await transport.Call("GET", "/v1/players", query).ConfigureAwait(false);
                foreach (var board in (JObject)page["boards"])
                {
                    found[board.Key] = board.Value is JObject entry ? new Entry(entry) : null;
                }
                query["after"] = (string)page["next"];
            } while ((string)query["after"] != null);
            return found;
        }

        public async Task<League> LeagueAsync(string board, string player = null, Scope scope = null) =>
            League.In(await GetFor(player, board, "/league", new JObject(), scope).ConfigureAwait(false));

        public Task<JObject> PartsAsync(
            string board, int limit = 100, string after = null, string player = null, Scope scope = null) =>
            GetFor(player, board, "/parts", new JObject { ["limit"] = limit, ["after"] = after }, scope);

        public Task<JObject> HistoryAsync(
            string board, int limit = 100, string after = null, string player = null, Scope scope = null) =>
            GetFor(player, board, "/history", new JObject { ["limit"] = limit, ["after"] = after }, scope);

        /// <summary>The file behind the player's entry, or null if it has none.</summary>
        public async Task<byte[]> ReplayAsync(string board, string player = null, Scope scope = null)
        {
            var query = Scope.AddTo(new JObject { ["player"] = await PlayerOr(player).ConfigureAwait(false) }, scope);
            try
            {
                return await transport.Download(Transport.BoardPath(board, "/replay"), query).ConfigureAwait(false);
            }
            catch (LiveException error) when (error.Code == "not_found")
            {
                return null;
            }
        }

        public Task<JObject> HistogramAsync(string board, int buckets = 20, Scope scope = null) =>
            Get(board, "/histogram", new JObject { ["buckets"] = buckets }, scope);

        public Task<JObject> GroupsAsync(string board, int limit = 100, string after = null, Scope scope = null) =>
            Get(board, "/groups", new JObject { ["limit"] = limit, ["after"] = after }, scope);

        public Task<JObject> PeriodsAsync(string board, string window = null, int limit = 100) =>
            Get(board, "/periods", new JObject { ["limit"] = limit }, new Scope { Window = window });

        public Task<JObject> BoardAsync(string board) => Get(board, "", new JObject(), null);

        /// <summary>A page of the durable feed. The server holds the request `wait` seconds for an event.</summary>
        public Task<JObject> EventsAsync(
            string after = null, IEnumerable<string> boards = null, IEnumerable<string> types = null,
            int limit = 100, int wait = 0) =>
            transport.Call("GET", "/v1/events", new JObject
            {
                ["after"] = after,
                ["boards"] = ExactJson.ListOrNull(boards),
                ["types"] = ExactJson.ListOrNull(types),
                ["limit"] = limit,
                ["wait"] = wait,
            });

        private Task<JObject> Get(string board, string route, JObject query, Scope scope) =>
            transport.Call("GET", Transport.BoardPath(board, route), Scope.AddTo(query, scope));

        private async Task<JObject> GetFor(string player, string board, string route, JObject query, Scope scope)
        {
            query["player"] = await PlayerOr(player).ConfigureAwait(false);
            return await Get(board, route, query, scope).ConfigureAwait(false);
        }

        private static async Task<Page> AsPage(Task<JObject> answer) => new Page(await answer.ConfigureAwait(false));
    }
}
