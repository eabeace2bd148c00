package io.crossdock.system.crossing;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** An application with the stock client of one protocol, written as that ecosystem writes it. */
public interface Party extends AutoCloseable {
    long PATIENCE_MILLIS = Stage.PATIENCE.toMillis();

    /** What has arrived. */
    record Inbox(Callable<Parcel> poll, AutoCloseable end) implements AutoCloseable {
        static Inbox of(BlockingQueue<Parcel> arrived, AutoCloseable end) {
            return new Inbox(() -> arrived.poll(PATIENCE_MILLIS, TimeUnit.MILLISECONDS), end);
        }

        public Parcel next() throws Exception {
            return requireNonNull(poll.call(), "nothing arrived");
        }

        @Override
        public void close() throws Exception {
            end.close();
        }
    }

    /** Returns once the broker has confirmed. */
    void send(Address to, Parcel parcel) throws Exception;

    /** Returns once it is subscribed. A log is read from its start. */
    Inbox receive(Address from) throws Exception;

    /** Sends a request, checks that the reply has the very id that it gave, and returns the reply's text. */
    default String ask(Address service, String question) throws Exception {
        throw new UnsupportedOperationException();
    }

    /** Answers each request with its text in capitals, until it is closed. */
    default AutoCloseable serve(Address from) throws Exception {
        throw new UnsupportedOperationException();
    }

    static String answer(Object question) {
        return new Parcel(question).text().toUpperCase(Locale.ROOT);
    }

    static <T> T unchecked(Callable<T> work) {
        try {
            return work.call();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** For clients without callbacks. The step waits only briefly. */
    static AutoCloseable repeat(Callable<?> step) {
        AtomicBoolean stopped = new AtomicBoolean();
        java.util.concurrent.FutureTask<?> loop = new java.util.concurrent.FutureTask<>(() -> {
            while (!stopped.get()) {
                step.call();
            }
            return null;
        });
        new Thread(loop).start();
        return () -> {
            stopped.set(true);
            loop.get();
        };
    }
}
