package io.crossdock.api;

import io.vertx.core.Future;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The client side of a protocol, by which bridges reach other brokers. Load its library only in {@link #open}. */
public interface Connector {
    /**
     * The far end of a bridge.
     *
     * @param id names this bridge among all clients of the other broker, and stays the same across restarts and nodes
     * @param remote the address there, as that protocol writes it
     * @param trust certificates in PEM form to trust under TLS; empty for the JVM's
     * @param window the most messages that may be unconfirmed
     */
    record Target(
            String id,
            URI url,
            String user,
            String password,
            String trust,
            String remote,
            boolean inbound,
            int window,
            Map<String, String> options) {
        public int port(int fallback) {
            return url.getPort() < 0 ? fallback : url.getPort();
        }

        /** Throws a refusal that names an option other than these. */
        public void allowOptions(String... known) {
            for (String option : options.keySet()) {
                if (!List.of(known).contains(option)) {
                    throw Refusal.invalid(
                            "options: unknown option " + Text.quote(option) + "; use " + String.join(", ", known));
                }
            }
        }

        /** Without the secrets. */
        @Override
        public String toString() {
            return url + " " + remote;
        }
    }

    /** Hears from a link, on any thread. */
    interface Events {
        /**
         * Takes a message from an inbound link, in order.
         *
         * @param message addressed to its topic there, if it has one
         * @param sourceId the same each time that the source sends this message, or null if there is no such id
         * @param stored runs on the loop of {@link Connector#open}, in order, once the source may forget the message
         */
        void received(Message message, @Nullable String sourceId, Runnable stored);

        /** The link is of no more use. */
        void failed(Throwable why);
    }

    /** One connection. Its methods are called on the loop of {@link Connector#open}; its futures end on any thread. */
    interface Link {
        /** Completes once it is connected and, if inbound, subscribed. */
        Future<?> opened();

        /**
         * Completes once the other broker has confirmed. A {@link Refusal} says that it will never take this message,
         * and any other failure ends the link.
         *
         * @param remote the target's, with a last {@code #} replaced by the levels of the message's topic
         */
        Future<?> send(Message message, String remote);

        /** Leaves whatever was not reported as stored with the source. */
        Future<?> close();
    }

    /** The schemes of the URLs that it serves. */
    List<String> schemes();

    /** Throws a refusal for options or an address that could never work. */
    void check(Target target);

    Link open(AdapterHost host, Target target, Events events);
}
