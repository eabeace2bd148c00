package io.crossdock.core.engine.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.Owner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class RouteCacheTest {
    private final Router router = new Router(
            new Guard() {
                @Override
                public boolean passes(Owner owner, Topic topic) {
                    return true;
                }

                @Override
                public boolean passes(ExchangeBinding binding, Address source) {
                    return true;
                }
            },
            name -> null);
    private final List<String> matched = new ArrayList<>();
    private final RouteCache cache =
            new RouteCache(router, topic -> matched.add(topic.name()), new RouteCache.Budget(10_000));

    private Binding subscribe(long queue, String filter) {
        Binding binding =
                new Binding(new Destination.ToQueue(queue, 0), Subscription.of(TopicFilter.parse(filter)), "");
        router.replace(List.of(), List.of(binding));
        return binding;
    }

    private Route route(String topic) {
        return cache.routeOfAny(Topic.of(topic));
    }

    private long[] queues(String topic) {
        return route(topic).queues().stream()
                .flatMapToLong(group -> Arrays.stream(group.ids()))
                .toArray();
    }

    @Test
    void topicsShareARouteOnlyIfTheyMatchTheSameSubscriptions() {
        subscribe(1, "devices/+");
        subscribe(2, "devices/c");

        assertThat(route("devices/a")).isSameAs(route("devices/b"));
        assertThat(queues("devices/b")).containsExactly(1);
        assertThat(queues("devices/c")).containsExactlyInAnyOrder(1, 2);
    }

    @Test
    void aChangeOfSubscriptionsShowsAtOnce() {
        Binding first = subscribe(1, "devices/+");
        assertThat(queues("devices/a")).containsExactly(1);

        subscribe(2, "devices/#");
        router.replace(List.of(first), List.of());

        assertThat(queues("devices/a")).containsExactly(2);
    }

    @Test
    void aTopicIsMatchedOnceUntilOthersUseUpTheBudget() {
        subscribe(1, "devices/+");
        route("devices/a");
        route("devices/a");
        assertThat(matched).containsExactly("devices/a");

        for (int i = 0; i < 100; i++) {
            route("devices/" + i);
        }
        matched.clear();

        assertThat(queues("devices/a")).containsExactly(1);
        assertThat(matched).containsExactly("devices/a");
    }

    @Test
    void aSubscriptionDropsOnlyTheRoutesThatItTouches() {
        List<String> topics = List.of("devices/a/up", "devices/b/up", "devices/b/down", "plant/a");
        topics.forEach(this::route);
        matched.clear();

        subscribe(1, "devices/a/up");
        subscribe(2, "+/+/down");
        subscribe(3, "elsewhere/#");
        topics.forEach(this::route);

        assertThat(matched).containsExactly("devices/a/up", "devices/b/down");
        assertThat(queues("devices/a/up")).containsExactly(1);
        assertThat(queues("devices/b/down")).containsExactly(2);
    }

    @Test
    void aCacheThatHasMissedManyChangesStillShowsTheFirst() {
        route("devices/a");
        subscribe(1, "devices/a");
        for (int i = 0; i < 1_000; i++) {
            subscribe(2, "other/" + i);
        }

        assertThat(queues("devices/a")).containsExactly(1);
    }
}
