using System;
using System.IO;
using System.Security.Cryptography;
using System.Text;

namespace Live
{
    /// <summary>Small files that survive a crash whole: either as they were, or as they were to be.</summary>
    internal static class SavedFile
    {
        public static void Write(string path, string text)
        {
            MakeFolderFor(path);
            var draft = path + ".new";
            using (var file = new FileStream(draft, FileMode.Create))
            {
                var bytes = Encoding.UTF8.GetBytes(text);
                file.Write(bytes, 0, bytes.Length);
                file.Flush(flushToDisk: true);
            }
            if (File.Exists(path)) File.Replace(draft, path, null);
            else File.Move(draft, path);
        }

        /// <summary>Keeps other users of the file out until the result is disposed.</summary>
        public static IDisposable Lock(string path)
        {
            MakeFolderFor(path);
            var file = new FileStream(path + ".lock", FileMode.OpenOrCreate, FileAccess.ReadWrite, FileShare.None);
            try
            {
                // On Mono outside Windows, FileShare.None keeps out only this process.
                file.Lock(0, 1);
            }
            catch (PlatformNotSupportedException)
            {
                // .NET on Apple's systems has no such call, and there FileShare.None is enough.
            }
            catch (IOException)
            {
                file.Dispose();
                throw;
            }
            return file;
        }

        /// <summary>The secret in the file, which is made if need be.</summary>
        public static string Secret(string path)
        {
            if (!File.Exists(path))
            {
                var bytes = new byte[16];
                using (var random = RandomNumberGenerator.Create()) random.GetBytes(bytes);
                Write(path, RecoveryCodes.Hex(bytes));
            }
            return File.ReadAllText(path).Trim();
        }

        private static void MakeFolderFor(string path) =>
            Directory.CreateDirectory(Path.GetDirectoryName(Path.GetFullPath(path)));
    }
}
