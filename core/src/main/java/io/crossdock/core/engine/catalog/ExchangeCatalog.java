package io.crossdock.core.engine.catalog;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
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
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The committed exchanges and bindings. Any thread reads the exchanges; the bindings belong to the definitions loop. Both
 * ends of every binding exist: applying a deletion also removes its bindings, and the auto-delete exchanges left with none.
 */
public final class ExchangeCatalog {
    /** Is told of each change on the definitions loop. An exchange has no bindings left when it is deleted. */
    public interface Observer {
        void exchangeChanged(String name, @Nullable ExchangeSpec spec);

        /** A binding is removed as the same object that was added. */
        void bindingChanged(ExchangeBinding binding, boolean present);
    }

    private final Map<String, ExchangeSpec> exchanges = new ConcurrentHashMap<>();
    private final Map<String, Map<ByteBuffer, ExchangeBinding>> bySource = new HashMap<>();
    private final Map<Address, Map<ByteBuffer, ExchangeBinding>> byDestination = new HashMap<>();
    private final Map<ExchangeBinding, Owner> owners = Collections.synchronizedMap(new IdentityHashMap<>());
    private final Predicate<Address> exists;
    private final UnaryOperator<ExchangeSpec> effective;
    private @Nullable Observer observer;

    /** The observer is told of each exchange as it is in effect, with what a policy gives it. */
    ExchangeCatalog(Predicate<Address> exists, UnaryOperator<ExchangeSpec> effective) {
        this.effective = effective;
        this.exists = exists;
    }

    public @Nullable ExchangeSpec find(String name) {
        return exchanges.get(name);
    }

    public Collection<ExchangeSpec> all() {
        return Collections.unmodifiableCollection(exchanges.values());
    }

    Collection<ExchangeBinding> bindings(String source) {
        return bySource.getOrDefault(source, Map.of()).values();
    }

    /** The stored binding that equals this one, or null. */
    @Nullable
    ExchangeBinding stored(ExchangeBinding binding) {
        return bySource.getOrDefault(binding.source(), Map.of()).get(ExchangeChange.identity(binding));
    }

    /** A copy. Any thread may ask. */
    public List<ExchangeBinding> allBindings() {
        return new ArrayList<>(owners.keySet());
    }

    /** Who made a stored binding, or null once it is gone. Any thread may ask. */
    public @Nullable Owner ownerOf(ExchangeBinding stored) {
        return owners.get(stored);
    }

    void observe(Observer next) {
        observer = next;
        announceAll();
        bySource.values().forEach(from -> from.values().forEach(binding -> next.bindingChanged(binding, true)));
    }

    void announceAll() {
        exchanges.forEach(this::announce);
    }

    /** Call it after the queues and logs have been saved, since bindings refer to them. */
    void save(Consumer<DefinitionChange> out) {
        exchanges.values().forEach(spec -> out.accept(new ExchangeChange.Defined(spec)));
        bySource.values()
                .forEach(from -> from.values()
                        .forEach(binding -> out.accept(
                                new ExchangeChange.Bound(true, binding, requireNonNull(owners.get(binding))))));
    }

    void apply(ExchangeChange change) {
        if (change instanceof ExchangeChange.Defined defined) {
            announce(defined.spec().name(), defined.spec());
            exchanges.put(defined.spec().name(), defined.spec());
        } else if (change instanceof ExchangeChange.Deleted deleted) {
            deleted(Address.Exchange.named(deleted.name()));
        } else if (change instanceof ExchangeChange.Bound bound) {
            if (bound.present()) {
                add(bound.binding(), bound.owner());
            } else if (remove(bound.binding())) {
                deleted(Address.Exchange.named(bound.binding().source()));
            }
        }
    }

    /** A loop rather than recursion, since a chain of auto-delete exchanges may be long. */
    void deleted(Address first) {
        ArrayDeque<Address> gone = new ArrayDeque<>(List.of(first));
        for (Address address = gone.poll(); address != null; address = gone.poll()) {
            if (address instanceof Address.Exchange && exchanges.remove(address.name()) != null) {
                List.copyOf(bindings(address.name())).forEach(this::remove);
                announce(address.name(), null);
            }
            for (ExchangeBinding binding :
                    List.copyOf(byDestination.getOrDefault(address, Map.of()).values())) {
                if (remove(binding)) {
                    gone.add(Address.Exchange.named(binding.source()));
                }
            }
        }
    }

    /** The source or the destination may have been deleted while the record was being synced. */
    private void add(ExchangeBinding binding, Owner owner) {
        ExchangeBinding stored = stored(binding);
        if (stored != null) {
            owners.put(stored, owner);
            // Announced again, so that no cached route goes by the former owner's rights.
            announce(binding.source(), exchanges.get(binding.source()));
        } else if (exchanges.containsKey(binding.source()) && exists.test(binding.destination())) {
            owners.put(binding, owner);
            ByteBuffer identity = ExchangeChange.identity(binding);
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
    private boolean remove(ExchangeBinding binding) {
        ByteBuffer identity = ExchangeChange.identity(binding);
        ExchangeBinding stored = take(bySource, binding.source(), identity);
        if (stored == null) {
            return false;
        }
        take(byDestination, binding.destination(), identity);
        owners.remove(stored);
        if (observer != null) {
            observer.bindingChanged(stored, false);
        }
        ExchangeSpec source = exchanges.get(binding.source());
        return source != null && source.autoDelete() && !bySource.containsKey(source.name());
    }

    private static <K> @Nullable ExchangeBinding take(
            Map<K, Map<ByteBuffer, ExchangeBinding>> index, K end, ByteBuffer identity) {
        Map<ByteBuffer, ExchangeBinding> bindings = index.get(end);
        ExchangeBinding taken = bindings == null ? null : bindings.remove(identity);
        if (bindings != null && bindings.isEmpty()) {
            index.remove(end);
        }
        return taken;
    }

    private void announce(String name, @Nullable ExchangeSpec spec) {
        if (observer != null) {
            observer.exchangeChanged(name, spec == null ? null : effective.apply(spec));
        }
    }
}
