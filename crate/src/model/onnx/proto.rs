//! The parts of `onnx.proto` that are read, under its own field numbers.

use prost::Message;
use prost::bytes::Bytes;

/// Declares messages as `name: type = [prost's description]`.
macro_rules! messages {
    ($($name:ident { $($field:ident: $type:ty = [$($about:tt)*],)* })*) => {$(
        #[derive(Clone, PartialEq, Message)]
        pub struct $name { $(#[prost($($about)*)] pub $field: $type,)* }
    )*};
}

messages! {
    Model {
        producer: String = [string, tag = "2"],
        graph: Option<Graph> = [message, optional, tag = "7"],
        opsets: Vec<Opset> = [message, repeated, tag = "8"],
    }
    Opset {
        domain: String = [string, tag = "1"],
        version: i64 = [int64, tag = "2"],
    }
    Graph {
        nodes: Vec<Node> = [message, repeated, tag = "1"],
        initializers: Vec<Tensor> = [message, repeated, tag = "5"],
        inputs: Vec<Port> = [message, repeated, tag = "11"],
        outputs: Vec<Port> = [message, repeated, tag = "12"],
    }
    Node {
        inputs: Vec<String> = [string, repeated, tag = "1"],
        outputs: Vec<String> = [string, repeated, tag = "2"],
        op: String = [string, tag = "4"],
        attributes: Vec<Attribute> = [message, repeated, tag = "5"],
        domain: String = [string, tag = "7"],
    }
    Attribute {
        name: String = [string, tag = "1"],
        float: Option<f32> = [float, optional, tag = "2"],
        int: Option<i64> = [int64, optional, tag = "3"],
        text: Option<String> = [string, optional, tag = "4"],
        tensor: Option<Box<Tensor>> = [message, optional, boxed, tag = "5"],
        floats: Vec<f32> = [float, repeated, tag = "7"],
        ints: Vec<i64> = [int64, repeated, tag = "8"],
        texts: Vec<String> = [string, repeated, tag = "9"],
    }
    Tensor {
        dims: Vec<i64> = [int64, repeated, tag = "1"],
        element: i32 = [int32, tag = "2"],
        floats: Vec<f32> = [float, repeated, tag = "4"],
        small_ints: Vec<i32> = [int32, repeated, tag = "5"],
        texts: Vec<String> = [string, repeated, tag = "6"],
        ints: Vec<i64> = [int64, repeated, tag = "7"],
        name: String = [string, tag = "8"],
        raw: Bytes = [bytes = "bytes", tag = "9"],
        doubles: Vec<f64> = [double, repeated, tag = "10"],
        external: Vec<Entry> = [message, repeated, tag = "13"],
    }
    Entry {
        key: String = [string, tag = "1"],
        value: String = [string, tag = "2"],
    }
    Port {
        name: String = [string, tag = "1"],
        kind: Option<PortType> = [message, optional, tag = "2"],
    }
    PortType {
        tensor: Option<TensorType> = [message, optional, tag = "1"],
    }
    TensorType {
        element: i32 = [int32, tag = "1"],
        shape: Option<Shape> = [message, optional, tag = "2"],
    }
    Shape {
        dims: Vec<Dimension> = [message, repeated, tag = "1"],
    }
    Dimension {
        size: i64 = [int64, tag = "1"],
    }
}

// TensorProto.DataType
pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT8: i32 = 3;
pub const INT32: i32 = 6;
pub const INT64: i32 = 7;
pub const STRING: i32 = 8;
pub const BOOL: i32 = 9;
pub const FLOAT16: i32 = 10;
pub const DOUBLE: i32 = 11;
pub const BFLOAT16: i32 = 16;

pub fn is_float(element: i32) -> bool {
    matches!(element, FLOAT | FLOAT16 | DOUBLE | BFLOAT16)
}

impl Port {
    /// None for a sequence or a map.
    pub fn tensor(&self) -> Option<&TensorType> {
        self.kind.as_ref()?.tensor.as_ref()
    }

    /// None for each size that is left open.
    pub fn dims(&self) -> Vec<Option<usize>> {
        let dims =
            self.tensor().and_then(|it| it.shape.as_ref()).into_iter().flat_map(|it| &it.dims);
        dims.map(|dim| usize::try_from(dim.size).ok().filter(|&size| size > 0)).collect()
    }
}

impl Tensor {
    pub fn external(&self, key: &str) -> Option<&str> {
        self.external.iter().find(|entry| entry.key == key).map(|entry| &entry.value[..])
    }
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn int(&self, name: &str, default: i64) -> i64 {
        self.attribute(name).map_or(default, Attribute::int)
    }

    pub fn float(&self, name: &str, default: f32) -> f64 {
        self.attribute(name).map_or(default, Attribute::float).into()
    }

    pub fn text<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.attribute(name).map_or(default, Attribute::text)
    }

    pub fn ints(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.ints)
    }
}
