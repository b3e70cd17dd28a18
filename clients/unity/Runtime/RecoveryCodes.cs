using System;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;

namespace Live
{
    /// <summary>A guest's secret as a code that a person can type. docs/clients.md gives the format.</summary>
    internal static class RecoveryCodes
    {
        /// <summary>The largest prime of seven hexadecimal digits.</summary>
        private const long CheckPrime = 268435399;

        public static string Of(string secret)
        {
            var digits = Regex.IsMatch(secret, @"^[0-9a-f]{32}\z") ? "1" + secret : "2" + Hex(Encoding.UTF8.GetBytes(secret));
            var check = digits.Aggregate(0L, (rest, digit) => (rest * 16 + Uri.FromHex(digit)) % CheckPrime);
            return Regex.Replace(digits.ToUpperInvariant() + check.ToString("X7"), ".{5}(?=.)", "$&-");
        }

        public static string SecretIn(string code)
        {
            var digits = Regex.Replace(code.ToUpperInvariant(), "[^0-9A-Z]", "").Replace('O', '0').Replace('I', '1').Replace('L', '1');
            var pairs = Regex.Match(digits, "^[12]([0-9A-F]{2})+.{7}$").Groups[1].Captures.Cast<Capture>();
            var bytes = pairs.Select(pair => Convert.ToByte(pair.Value, 16)).ToArray();
            // A guest's file cannot keep spaces at a secret's ends, so such a secret must fail the check.
            var secret = digits.FirstOrDefault() == '1' ? Hex(bytes) : Encoding.UTF8.GetString(bytes).Trim();
            if (Of(secret).Replace("-", "") == digits) return secret;
            throw new LiveException("invalid", "The recovery code is mistyped or incomplete");
        }

        public static string Hex(byte[] bytes) => string.Concat(bytes.Select(value => value.ToString("x2")));
    }
}
