/** An example plug-in: the publish and subscribe commands of Redis, on topics. */
@NullMarked
package io.crossdock.example.redis;

import org.jspecify.annotations.NullMarked;
