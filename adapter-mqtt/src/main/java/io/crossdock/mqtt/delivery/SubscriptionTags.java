package io.crossdock.mqtt.delivery;

import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.mqtt.codec.PacketType;
import java.util.List;

/** A subscription's MQTT options in one number: the QoS in bits 0-1, Retain As Published in bit 2, the id from bit 8. */
final class SubscriptionTags {
    static final int[] NO_IDS = {};

    private static final int QOS_MASK = 3;
    private static final int RETAIN_AS_PUBLISHED = 4;
    private static final int ID_SHIFT = 8;

    private SubscriptionTags() {}

    /** An id of zero means none. */
    static long of(int qos, boolean retainAsPublished, long id) {
        return qos | (retainAsPublished ? RETAIN_AS_PUBLISHED : 0) | id << ID_SHIFT;
    }

    /** One tag for a message that several subscriptions match: the highest QoS, and every flag (3.3.4). */
    static long merge(List<Subscription> matched) {
        long merged = matched.get(0).tag();
        for (int i = 1; i < matched.size(); i++) {
            long tag = matched.get(i).tag();
            merged = ((merged | tag) & ~QOS_MASK) | Math.max(qos(merged), qos(tag));
        }
        return merged;
    }

    static int qos(long tag) {
        return (int) tag & QOS_MASK;
    }

    /** The low four bits of the PUBLISH for a message, without DUP. */
    static int flags(long tag, Message message) {
        boolean retain = message.replayed() || (message.retain() && (tag & RETAIN_AS_PUBLISHED) != 0);
        return Math.min(qos(tag), message.qos()) << 1 | (retain ? PacketType.RETAIN_FLAG : 0);
    }

    static int[] ids(long tag) {
        return tag >> ID_SHIFT == 0 ? NO_IDS : new int[] {(int) (tag >> ID_SHIFT)};
    }

    static int[] ids(long merged, List<Subscription> matched) {
        if (matched.size() == 1 || merged >> ID_SHIFT == 0) {
            return ids(merged);
        }
        return matched.stream()
                .mapToInt(subscription -> (int) (subscription.tag() >> ID_SHIFT))
                .filter(id -> id != 0)
                .toArray();
    }
}
