package io.crossdock.mqtt.codec;

import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;

/**
 * A client's will.
 *
 * @param stored the CONNECT's flags, 1 if it has properties, and then its will fields as they were sent
 */
public record Will(Packet.Publish publish, byte[] stored) {
    static Will read(FieldReader in, int connectFlags, boolean hasProperties, int maxPropertiesBytes) {
        int qos = (connectFlags >> 3) & 3;
        if (qos == 3) {
            throw Violation.malformed("the will's QoS cannot be 3");
        }
        int start = in.position();
        PacketProperties properties = hasProperties
                ? PacketProperties.read(in, PropertyId.Place.WILL, maxPropertiesBytes)
                : PacketProperties.NONE;
        Topic topic = TopicNames.checked(in.utf8());
        Packet.Publish publish = new Packet.Publish(topic, qos, (connectFlags & 0x20) != 0, 0, properties, in.binary());
        byte[] head = {(byte) connectFlags, (byte) (hasProperties ? 1 : 0)};
        return new Will(publish, ByteBufUtil.getBytes(Unpooled.wrappedBuffer(head, in.since(start))));
    }

    public static Will restore(byte[] stored) {
        FieldReader in = new FieldReader(Unpooled.wrappedBuffer(stored), 0, stored.length);
        return read(in, in.oneByte(), in.oneByte() == 1, Integer.MAX_VALUE);
    }

    public long delaySeconds() {
        return publish.properties().number(PropertyId.WILL_DELAY, 0);
    }

    public Message toMessage(long nowMillis) {
        return IncomingMessages.toMessage(publish, TopicNames.address(publish.topic()), nowMillis);
    }
}
