using System;
using System.Threading;
using System.Threading.Tasks;

namespace Live
{
    /// <summary>
    /// Runs the game's code on the thread that made this object. Unity and Godot give their main thread a
    /// synchronization context; a thread without one is called back from the thread pool.
    /// </summary>
    internal sealed class CallersThread
    {
        private readonly SynchronizationContext context = SynchronizationContext.Current;

        public void Post(Action callback)
        {
            if (context != null)
            {
                context.Post(_ => callback(), null);
                return;
            }
            try
            {
                callback();
            }
            catch (Exception error)
            {
                // An engine would log it and carry on. It must not end the view or the queue that called.
                Console.Error.WriteLine(error);
            }
        }

        public Task<T> Run<T>(Func<Task<T>> work)
        {
            var started = new TaskCompletionSource<Task<T>>(TaskCreationOptions.RunContinuationsAsynchronously);
            Func<Task<T>> neverThrowing = async () => await work();
            Post(() => started.SetResult(neverThrowing()));
            return started.Task.Unwrap();
        }
    }
}
