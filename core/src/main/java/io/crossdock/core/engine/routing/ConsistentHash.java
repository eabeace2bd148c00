package io.crossdock.core.engine.routing;

import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Values;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks one binding by weighted rendezvous hashing. The choice depends neither on the order of the bindings nor on the node,
 * and a binding that comes or goes moves only its own share of the keys. Changing this code would move them all.
 */
final class ConsistentHash {
    private ConsistentHash() {}

    /** Without the message, an exchange that hashes one of its fields picks nothing. */
    static List<ExchangeBinding> pick(
            Stream<ExchangeBinding> bindings, String hashed, String key, @Nullable Message message) {
        if (!hashed.isEmpty() && message == null) {
            return List.of();
        }
        long value = hash(message == null || hashed.isEmpty() ? key : Values.text(field(message, hashed)));
        return bindings.min(Comparator.comparingDouble(binding -> distance(value, binding))).stream()
                .toList();
    }

    private static @Nullable Object field(Message message, String hashed) {
        return switch (hashed) {
            case "message_id" -> message.content().messageId();
            case "correlation_id" -> message.content().correlationId();
            case "timestamp" -> message.timestampMillis();
            default -> message.content().property(hashed.substring(ExchangeSpec.HEADER.length()));
        };
    }

    private static double distance(long value, ExchangeBinding binding) {
        double uniform = ((mix(value ^ hash(binding.destination().name())) >>> 11) + 1) / 0x1p53;
        return -StrictMath.log(uniform) / weight(binding.key());
    }

    /** The exchange may have had another type when the binding was made, so a key that is no number weighs one. */
    private static long weight(String key) {
        long weight = 0;
        for (int i = 0; i < key.length(); i++) {
            int digit = Character.digit(key.charAt(i), 10);
            if (digit < 0 || i > 8) {
                return 1;
            }
            weight = weight * 10 + digit;
        }
        return Math.max(1, weight);
    }

    /** FNV-1a, since String.hashCode collides on short keys. */
    private static long hash(String text) {
        long hash = 0xcbf29ce484222325L;
        for (int i = 0; i < text.length(); i++) {
            hash = (hash ^ text.charAt(i)) * 0x100000001b3L;
        }
        return mix(hash);
    }

    /** The finalizer of SplitMix64. */
    private static long mix(long bits) {
        bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
        bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
        return bits ^ (bits >>> 31);
    }
}
