/** A small bakery chain on stock clients, for {@code crossdock demo}. Each client is also an example in the manual. */
@NullMarked
package io.crossdock.demo;

import org.jspecify.annotations.NullMarked;
