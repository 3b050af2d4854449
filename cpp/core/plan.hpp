// How to form an examinee's likelihood in every class with few multiplications.
//
// Each item is a factor. A leaf is a look-up table with a row for every combination of its factors' answers.
// Inner nodes multiply their children, up to a root that spans all classes and takes in their proportions.
// Classes are handled in tiles, and a node stores only the tiles that its own factors tell apart. So with few
// classes the plan is one product of table rows, and with many it is a tree whose lower nodes each span few
// skills.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/responses.hpp"
#include "core/structure.hpp"

namespace cogdiag {

struct Factor {
    size_t item;
    size_t radix;   // 2, or 3 for an item with gaps.
    size_t offset;  // In the layout.
    size_t n_cells;
    std::vector<uint32_t> cells;  // By column of the leaf.
};

struct Edge {
    size_t node;
    std::vector<uint32_t> columns;  // Where each of the parent's tiles starts in the child.
};

struct Node {
    size_t width = 0;
    size_t n_rows = 1;            // Of a leaf's table.
    size_t start = 0;             // Of a leaf among the tables, or of an inner node in an examinee's scratch.
    size_t leaf = 0;              // A leaf's number.
    std::vector<Factor> factors;  // A leaf has these,
    std::vector<Edge> children;   // and an inner node these.
};

struct Plan {
    // `radix` is per item, with 0 for those left out. The tables are to serve `n_rows` examinees.
    Plan(const Structure& structure, std::span<const uint8_t> radix, size_t n_rows);

    // Each examinee's row in each leaf, leaf by leaf.
    [[nodiscard]] std::vector<uint8_t> encode(Responses responses) const;
    // The same into zeros, with the leaves `step` apart.
    void encode(Responses responses, uint8_t* codes, size_t step) const;

    size_t n_classes;
    size_t class_offset;
    size_t n_items;
    size_t tile;
    std::vector<Node> nodes;  // Children come before their parents; the root is last.
    size_t n_leaves = 0;
    size_t table_size = 0;
    size_t scratch_size = 0;  // Per examinee.
    size_t cost = 0;          // Numbers read per examinee.
};

}  // namespace cogdiag
