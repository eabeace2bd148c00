package io.crossdock.core.definitions;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.SpaceBinding;
import io.crossdock.api.SpaceSpec;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The committed spaces and bindings. Any thread reads the spaces; the bindings belong to the definitions loop. Both
 * ends of every binding exist: applying a deletion also removes its bindings, and the auto-delete spaces left with none.
 */
public final class SpaceCatalog {
    /** Hears of each change on the definitions loop. A space has no bindings left when it is deleted. */
    public interface Observer {
        void spaceChanged(String name, @Nullable SpaceSpec spec);

        /** A binding is removed as the same object that was added. */
        void bindingChanged(SpaceBinding binding, boolean present);
    }

    private final Map<String, SpaceSpec> spaces = new ConcurrentHashMap<>();
    private final Map<String, Map<ByteBuffer, SpaceBinding>> bySource = new HashMap<>();
    private final Map<Address, Map<ByteBuffer, SpaceBinding>> byDestination = new HashMap<>();
    private final Map<SpaceBinding, Owner> owners = Collections.synchronizedMap(new IdentityHashMap<>());
    private final Predicate<Address> exists;
    private @Nullable Observer observer;

    SpaceCatalog(Predicate<Address> exists) {
        this.exists = exists;
    }

    public @Nullable SpaceSpec find(String name) {
        return spaces.get(name);
    }

    public Collection<SpaceSpec> all() {
        return Collections.unmodifiableCollection(spaces.values());
    }

    Collection<SpaceBinding> bindings(String source) {
        return bySource.getOrDefault(source, Map.of()).values();
    }

    /** The stored binding that equals this one, or null. */
    @Nullable
    SpaceBinding stored(SpaceBinding binding) {
        return bySource.getOrDefault(binding.source(), Map.of()).get(SpaceChange.identity(binding));
    }

    /** A copy. Any thread may ask. */
    public List<SpaceBinding> allBindings() {
        return new ArrayList<>(owners.keySet());
    }

    /** Who made a stored binding, or null once it is gone. Any thread may ask. */
    public @Nullable Owner ownerOf(SpaceBinding stored) {
        return owners.get(stored);
    }

    void observe(Observer next) {
        observer = next;
        spaces.forEach(next::spaceChanged);
        bySource.values().forEach(from -> from.values().forEach(binding -> next.bindingChanged(binding, true)));
    }

    /** Comes after the queues and logs. */
    void save(ByteBuf out) {
        spaces.values().forEach(spec -> new SpaceChange.Defined(spec).write(out));
        bySource.values()
                .forEach(from -> from.values()
                        .forEach(binding ->
                                new SpaceChange.Bound(true, binding, requireNonNull(owners.get(binding))).write(out)));
    }

    void apply(SpaceChange change) {
        if (change instanceof SpaceChange.Defined defined) {
            announce(defined.spec().name(), defined.spec());
            spaces.put(defined.spec().name(), defined.spec());
        } else if (change instanceof SpaceChange.Deleted deleted) {
            deleted(Address.Space.named(deleted.name()));
        } else if (change instanceof SpaceChange.Bound bound) {
            if (bound.present()) {
                add(bound.binding(), bound.owner());
            } else if (remove(bound.binding())) {
                deleted(Address.Space.named(bound.binding().source()));
            }
        }
    }

    /** A loop rather than recursion, since a chain of auto-delete spaces may be long. */
    void deleted(Address first) {
        ArrayDeque<Address> gone = new ArrayDeque<>(List.of(first));
        for (Address address = gone.poll(); address != null; address = gone.poll()) {
            if (address instanceof Address.Space && spaces.remove(address.name()) != null) {
                List.copyOf(bindings(address.name())).forEach(this::remove);
                announce(address.name(), null);
            }
            for (SpaceBinding binding :
                    List.copyOf(byDestination.getOrDefault(address, Map.of()).values())) {
                if (remove(binding)) {
                    gone.add(Address.Space.named(binding.source()));
                }
            }
        }
    }

    /** An end may have been deleted while the record was being synced. */
    private void add(SpaceBinding binding, Owner owner) {
        SpaceBinding stored = stored(binding);
        if (stored != null) {
            owners.put(stored, owner);
            // Announced again, so that no cached route goes by the former owner's rights.
            announce(binding.source(), spaces.get(binding.source()));
        } else if (spaces.containsKey(binding.source()) && exists.test(binding.destination())) {
            owners.put(binding, owner);
            ByteBuffer identity = SpaceChange.identity(binding);
            bySource.computeIfAbsent(binding.source(), unused -> new LinkedHashMap<>())
                    .put(identity, binding);
            byDestination
                    .computeIfAbsent(binding.destination(), unused -> new LinkedHashMap<>())
                    .put(identity, binding);
            if (observer != null) {
                observer.bindingChanged(binding, true);
            }
        }
    }

    /** Returns whether its source must go too. */
    private boolean remove(SpaceBinding binding) {
        ByteBuffer identity = SpaceChange.identity(binding);
        SpaceBinding stored = take(bySource, binding.source(), identity);
        if (stored == null) {
            return false;
        }
        take(byDestination, binding.destination(), identity);
        owners.remove(stored);
        if (observer != null) {
            observer.bindingChanged(stored, false);
        }
        SpaceSpec source = spaces.get(binding.source());
        return source != null && source.autoDelete() && !bySource.containsKey(source.name());
    }

    private static <K> @Nullable SpaceBinding take(
            Map<K, Map<ByteBuffer, SpaceBinding>> index, K end, ByteBuffer identity) {
        Map<ByteBuffer, SpaceBinding> bindings = index.get(end);
        SpaceBinding taken = bindings == null ? null : bindings.remove(identity);
        if (bindings != null && bindings.isEmpty()) {
            index.remove(end);
        }
        return taken;
    }

    private void announce(String name, @Nullable SpaceSpec spec) {
        if (observer != null) {
            observer.spaceChanged(name, spec);
        }
    }
}
