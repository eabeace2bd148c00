package io.crossdock.api;

import io.vertx.core.Future;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The client side of a protocol, by which bridges reach other brokers. Load its library only when a link is opened. */
public interface Connector {
    /** A bridge takes no further message while it holds this much, so it holds little more than this and one message. */
    int MAX_HELD_BYTES = 4 << 20;

    /** Marks a refusal for size, where a protocol gives that the same code as a full queue, so that a bridge does not wait. */
    String TOO_LARGE_MARK = "crossdock-too-large";

    /** A remembered key with this prefix outlives its bridge, since it tells of something that stays at the other broker. */
    String LASTING_PREFIX = "lasting/";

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

        /** Leaves out the secrets. */
        @Override
        public String toString() {
            return url + " " + remote;
        }
    }

    /**
     * A message from an inbound link.
     *
     * @param message addressed to its topic there, if it has one
     * @param sourceId the same each time that the source sends this message, or null if there is no such id
     * @param details whatever else tells it from another message with that id, and is not in its content
     * @param fault why it must become a dead letter, or null
     * @param position what {@link InboundEvents#remembered} gains in the transaction that stores the message
     * @param stored runs on the loop that opened the link, in order, once the source may forget the message
     * @param mayRepeat false if the source says that it has never sent this message before
     */
    record Arrival(
            Message message,
            @Nullable String sourceId,
            String details,
            @Nullable String fault,
            Map<String, String> position,
            Runnable stored,
            boolean mayRepeat) {
        public Arrival(
                Message message,
                @Nullable String sourceId,
                String details,
                @Nullable String fault,
                Map<String, String> position,
                Runnable stored) {
            this(message, sourceId, details, fault, position, stored, true);
        }

        public static Arrival of(Message message, @Nullable String sourceId, Runnable stored) {
            return new Arrival(message, sourceId, "", null, Map.of(), stored);
        }

        /** For bytes that make no message here. They become the body of a dead letter. */
        public static Arrival unreadable(byte[] bytes, String why, Runnable stored) {
            Message message = Message.to(new Address.Queue("unreadable"), Content.of(BodyKind.BYTES, bytes))
                    .build();
            return of(message, null, stored).withFault(why);
        }

        public Arrival withFault(String why) {
            return new Arrival(message, sourceId, details, why, position, stored, mayRepeat);
        }

        public Arrival at(String key, long value) {
            return new Arrival(
                    message, sourceId, details, fault, Map.of(key, String.valueOf(value)), stored, mayRepeat);
        }
    }

    /** Hears from a link, on any thread. */
    interface Events {
        /** The link is of no more use. Pass a {@link Refusal} if the other broker ended it over a message that it was sent. */
        void failed(Throwable why);

        /** Says why the link, which goes on trying, cannot move messages now. Null says that it can again. */
        void heldUp(@Nullable String why);
    }

    /** Hears from an inbound link, on any thread. */
    interface InboundEvents extends Events {
        /** Takes a message, in order. */
        void received(Arrival arrival);

        /** Shows an error after which the link goes on, and counts it under this figure. */
        void warn(String figure, String what);

        /** What this bridge's earlier links have stored. */
        Map<String, String> remembered();

        /** Stores a value for later links. Call it on the loop. */
        Future<?> remember(String key, String value);

        /**
         * Reports that the source no longer has the messages from this position on. Returns true if the operator has
         * accepted that, so that the link goes on with what is left. Otherwise the link must pass on nothing more.
         */
        boolean gap(long position, String what);
    }

    /** One connection. Its methods are called on the loop that opened it; its futures end on any thread. */
    interface Link {
        /** Completes once it is connected and, if inbound, subscribed. */
        Future<?> opened();

        /**
         * Completes once the other broker has confirmed. A {@link Refusal} leaves the link open: {@link Reason#BUSY}
         * says that a later try may pass, {@link Reason#FORBIDDEN} that the address is denied, {@link Reason#NOT_FOUND}
         * that nothing subscribes to the topic, and any other reason that the message will never be taken. Any other
         * failure ends the link.
         *
         * @param remote the target's, with a last {@code #} replaced by the levels of the message's topic
         */
        Future<?> send(Message message, String remote);

        /** Stops or resumes the passing on of messages. A link that keeps to {@link #MAX_HELD_BYTES} by itself need not. */
        default void pause(boolean paused) {}

        /** Leaves whatever was not reported as stored with the source. */
        Future<?> close();
    }

    /** The schemes of the URLs that it serves. */
    List<String> schemes();

    /** Throws a refusal for options or an address that could never work. */
    void check(Target target);

    /** Whether a message without an id is given one, by which the other side can drop repeats. That rewrites it. */
    default boolean addsIds() {
        return true;
    }

    /** The topics that an inbound bridge subscribes to, or null if its source is a queue or a log. */
    default @Nullable TopicFilter subscription(Target target) {
        return null;
    }

    /**
     * The largest message that a link reads. It is above {@code limits.messageSize} if the heap allows, so that a message
     * which is too large to be stored can still become a dead letter.
     */
    static int maxReadBytes(Limits limits) {
        long affordable = Math.min(Runtime.getRuntime().maxMemory() / 8, 120L << 20);
        return (int) Math.min(
                Integer.MAX_VALUE, Math.max(affordable, (long) limits.messageBytes() + limits.propertiesBytes()));
    }

    /** Null for a protocol whose topics cannot be copied with their offsets. */
    default @Nullable Mirroring mirroring() {
        return null;
    }

    /** Makes a mirror's jobs. */
    @FunctionalInterface
    interface Mirroring {
        /** The operator has accepted the gap at the source that has the number {@code skipGapAt}. */
        Job newJob(Target target, String log, long skipGapAt, Job.Context context);
    }

    Link openOutbound(AdapterHost host, Target target, Events events);

    Link openInbound(AdapterHost host, Target target, InboundEvents events);
}
