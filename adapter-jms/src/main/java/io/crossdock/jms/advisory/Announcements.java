package io.crossdock.jms.advisory;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.jms.codec.FrameCheck;
import io.crossdock.jms.codec.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.command.Command;
import org.apache.activemq.command.DataStructure;
import org.jspecify.annotations.Nullable;

/**
 * The connections, consumers and producers of one namespace's OpenWire clients on this node. Their coming and going is
 * published on topics that no wildcard reaches, and only while someone listens, so it crosses a cluster as any message does.
 */
public final class Announcements implements AutoCloseable {
    static final Topic EVENTS = Topic.of("$advisory/events");
    static final String ADDED = "added";
    private static final Topic REPEAT = Topic.of("$advisory/repeat");
    private static final String ORIGIN = "advisory";

    private final Map<Object, Command> present = new ConcurrentHashMap<>();
    private final Session system;

    private Announcements(AdapterHost namespace) {
        system = namespace.system(Wire.PROTOCOL);
        system.live((request, matched) -> present.values().forEach(info -> publish(system, info, true)))
                .subscribe(Subscription.of(TopicFilter.exactly(REPEAT)));
    }

    public static Announcements of(AdapterHost namespace) {
        return namespace.attached(Announcements.class, Announcements::new);
    }

    /** The session is one of the broker's own, on the calling loop. */
    public void add(Session own, Object id, Command info) {
        present.put(id, info);
        publish(own, info, true);
    }

    public void remove(Session own, Object id) {
        Command info = present.remove(id);
        if (info != null) {
            publish(own, info, false);
        }
    }

    /** Has every node announce again what it has, for a new reader. */
    static void repeat(Session own) {
        own.publish(event(REPEAT, "", new byte[0]), outcome -> {});
    }

    private static void publish(Session own, Command info, boolean added) {
        if (own.exchanges().reaches(event(EVENTS, "", new byte[0]))) {
            ByteBuf frame = Unpooled.buffer();
            Wire.write(info, Wire.NEWEST_VERSION, Integer.MAX_VALUE, frame);
            // The last byte of its length gives way to the version, as in a stored command.
            byte[] bytes =
                    ByteBufUtil.getBytes(frame.setByte(3, Wire.NEWEST_VERSION).skipBytes(3));
            own.publish(event(EVENTS, added ? ADDED : "removed", bytes), outcome -> {});
        }
    }

    private static Message event(Topic topic, String type, byte[] body) {
        return Message.to(topic, new Content(BodyKind.BYTES, body, null, List.of(), null, null, null, type))
                .origin(ORIGIN)
                .build();
    }

    /** Null for what a client has published there. */
    static @Nullable DataStructure read(Message event) {
        return event.origin().equals(ORIGIN)
                ? FrameCheck.read(requireNonNull(event.content().body()))
                : null;
    }

    @Override
    public void close() {
        system.loop().execute(system::close);
    }
}
