//! Which functions can call which. The module is the whole program, so a call through a pointer reaches only
//! a function of the module that has its address taken, and the call's signature.

use std::collections::{BTreeMap, HashSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};

use crate::llvm::Module;

/// Functions go by their names, so that it outlasts the passes which replace or drop them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Function(String),
    /// Any pointer to a function of this signature.
    Pointer(String),
}

pub struct CallGraph {
    graph: DiGraph<Node, ()>,
    nodes: BTreeMap<Node, NodeIndex>,
    /// The strongly connected components, callees first.
    components: Vec<Vec<NodeIndex>>,
}

/// What the call graph shows of the stack below a function, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Depth {
    /// Its own frame.
    frame: u64,
    /// The most that its calls add, if none goes round a cycle.
    calls: u64,
    /// The largest frame in any cycle that it reaches.
    pub recursive_frame: u64,
    /// The most that a function of such a cycle takes, with its calls out of the cycle.
    pub recursive_step: u64,
}

impl Depth {
    pub fn without_recursion(self) -> u64 {
        self.frame + self.calls
    }
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let (mut graph, mut nodes) = (DiGraph::new(), BTreeMap::new());
        let mut index = |graph: &mut DiGraph<_, _>, node: Node| {
            *nodes.entry(node).or_insert_with_key(|node| graph.add_node(node.clone()))
        };
        for function in module.defined_functions() {
            let caller = index(&mut graph, Node::Function(function.name()));
            if function.is_address_taken() {
                let pointer = index(&mut graph, Node::Pointer(function.signature()));
                graph.add_edge(pointer, caller, ());
            }
            for site in function.real_calls() {
                let callee = match site.direct_callee() {
                    Some(callee) => Node::Function(callee.name()),
                    None => Node::Pointer(site.called_signature()),
                };
                let callee = index(&mut graph, callee);
                graph.add_edge(caller, callee, ());
            }
        }
        Self { components: kosaraju_scc(&graph), graph, nodes }
    }

    fn index(&self, function: &str) -> NodeIndex {
        self.nodes[&Node::Function(function.into())]
    }

    fn name(&self, node: NodeIndex) -> Option<&str> {
        match &self.graph[node] {
            Node::Function(name) => Some(name),
            Node::Pointer(_) => None,
        }
    }

    fn is_cycle(&self, component: &[NodeIndex]) -> bool {
        component.len() > 1 || self.graph.contains_edge(component[0], component[0])
    }

    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.graph.node_indices().filter_map(|node| self.name(node))
    }

    /// The functions that can come to call themselves.
    pub fn recursive(&self) -> impl Iterator<Item = &str> {
        let cycles = self.components.iter().filter(|component| self.is_cycle(component));
        cycles.flatten().filter_map(|&node| self.name(node))
    }

    /// The functions that calls can lead to from `function`, after that function itself.
    pub fn reached_by(&self, function: &str) -> impl Iterator<Item = &str> {
        let walk = Dfs::new(&self.graph, self.index(function));
        walk.iter(&self.graph).filter_map(|node| self.name(node))
    }

    /// The functions that a call through a pointer can lead to.
    pub fn behind_pointers(&self) -> impl Iterator<Item = &str> {
        let mut walk = Dfs::empty(&self.graph);
        walk.stack.extend(self.graph.node_indices().filter(|&node| self.name(node).is_none()));
        walk.iter(&self.graph).filter_map(|node| self.name(node))
    }

    /// `functions`, and all that can come to call one of them.
    pub fn reaching<'a>(&self, functions: impl Iterator<Item = &'a str>) -> HashSet<&str> {
        let (graph, mut walk) = (Reversed(&self.graph), Dfs::empty(&self.graph));
        walk.stack.extend(functions.map(|function| self.index(function)));
        walk.iter(graph).filter_map(|node| self.name(node)).collect()
    }

    /// The depth below each function. With `has_callees`, the `frame` of a function includes those of
    /// its direct calls that are in no cycle with it.
    pub fn depths(&self, frame: impl Fn(&str) -> u64, has_callees: bool) -> BTreeMap<&str, Depth> {
        let mut depths = vec![None::<Depth>; self.graph.node_count()];
        for component in &self.components {
            let mut depth = Depth::default();
            for &node in component {
                depth.frame = depth.frame.max(self.name(node).map_or(0, &frame));
                // The callees in this component have no depth yet.
                for (callee, below) in
                    self.graph.neighbors(node).filter_map(|it| Some((it, depths[it.index()]?)))
                {
                    let is_direct = self.name(node).and(self.name(callee)).is_some();
                    let counted = if has_callees && is_direct { below.frame } else { 0 };
                    depth.calls = depth.calls.max(below.without_recursion() - counted);
                    depth.recursive_frame = depth.recursive_frame.max(below.recursive_frame);
                    depth.recursive_step = depth.recursive_step.max(below.recursive_step);
                }
            }
            if self.is_cycle(component) {
                depth.recursive_frame = depth.recursive_frame.max(depth.frame);
                depth.recursive_step = depth.recursive_step.max(depth.without_recursion());
            }
            component.iter().for_each(|node| depths[node.index()] = Some(depth));
        }
        let named = |node: NodeIndex| self.name(node).zip(depths[node.index()]);
        self.graph.node_indices().filter_map(named).collect()
    }
}
